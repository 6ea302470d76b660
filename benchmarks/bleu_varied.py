"""What augmentation and sampling do to BLEU: see docs/augmentation.md.

`python -m benchmarks.bleu_varied capitals` and `... sampling` take 25 and 15 minutes on two cores.
"""

import argparse
import importlib
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import mtprep
from benchmarks.bleu import MULTI30K, SETS, bleu, on_one_core
from benchmarks.harness import ROOT

AUGMENT = "upper=0.05,title=0.05,typos=0.05"
EQUAL_STEPS = 7500
FEW_PAIRS, FEW_PIECES = 5000, 4000
CHECKED_EVERY, PATIENCE = 500, 2  # steps; and checks in a row without a better validation score
SCHEDULED = 8000  # steps, over which the learning rate falls


def capitals(out: str) -> None:
    """One seed of each, side by side. The augmented run's vocabulary has learned capitals."""

    def row(name: str, share: float, varied: tuple[str, ...]) -> str:
        folder = Path(out, name)
        options = {"src": "de", "tgt": "en", "vocab_size": 8000, "capitals": share, **SETS}
        mtprep.prepare(MULTI30K / "train", out=folder, quiet=True, **options)
        scores = bleu(folder, 0, *varied, "--test-augment", "upper=1", steps=EQUAL_STEPS)
        return f"| {name} | {' | '.join(f'{score:.1f}' for score in scores)} |"

    with ThreadPoolExecutor() as runs:
        rows = runs.map(row, ["plain", "augmented"], [0, 0.05], [(), ("--augment", AUGMENT)])
        print(*rows, sep="\n")


def sampling(out: str) -> None:
    pairs = list(islice(mtprep.read_pairs(MULTI30K / "train", src="de", tgt="en"), FEW_PAIRS))
    mtprep.prepare(pairs, src="de", tgt="en", out=out, vocab_size=FEW_PIECES, quiet=True, **SETS)

    def row(strength: str) -> str:
        code = f"from benchmarks.bleu_varied import to_the_top; to_the_top({out!r}, {strength!r})"
        return f"| {strength} | {on_one_core('-c', code).strip()} |"

    with ThreadPoolExecutor() as runs:
        print(*runs.map(row, ["0", "0.1"]), sep="\n")


def to_the_top(folder: str, strength: str) -> None:
    """Train until validation BLEU stops rising. Prints the best step, and its two scores."""
    import sacrebleu

    sys.path.insert(0, str(ROOT / "scripts"))
    script = importlib.import_module("train_transformer")
    data = mtprep.load(folder)
    options = script.parse(
        [folder, "-o", str(Path(folder, "none")), "--subword-sampling", strength]
    )
    model, markers = script.build(data, options), data.tgt_tokenizer.markers
    model.optimizer.learning_rate = script.schedule(options, SCHEDULED)
    translator = script.Translator(data.tf_tokenizers(), model, markers.start, markers.end[0])

    def score(split: str) -> float:
        references = [tgt for _, tgt in data.text(split)]
        return sacrebleu.corpus_bleu(script.translated(translator, data, split), [references]).score

    best_step, best, its_test = 0, -1.0, 0.0
    for step in range(CHECKED_EVERY, SCHEDULED + 1, CHECKED_EVERY):
        batches = script.training_batches(data, options, step - CHECKED_EVERY)
        model.fit(batches.repeat(), steps_per_epoch=CHECKED_EVERY, shuffle=False, verbose=0)
        if (valid := score("valid")) > best:
            best_step, best, its_test = step, valid, score("test")
        elif step - best_step >= PATIENCE * CHECKED_EVERY:
            break
    print(f"{best_step:,} | {best:.1f} | {its_test:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.bleu_varied", description=__doc__)
    parser.add_argument("table", choices=["capitals", "sampling"])
    with tempfile.TemporaryDirectory() as scratch:
        {"capitals": capitals, "sampling": sampling}[parser.parse_args().table](scratch)
