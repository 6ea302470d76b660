"""Sampling and augmentation, against OpusTrainer and SentencePiece's sampler."""

import json
import subprocess
import sys
import time
from collections.abc import Generator, Iterator
from itertools import islice
from pathlib import Path

from benchmarks.harness import SCRATCH, Case, call, mtprep
from benchmarks.inputs import Inputs

AUGMENT = {"upper": 0.05, "title": 0.05, "typos": 0.05}
VARIED = {"subword_sampling": 0.1, "augment": AUGMENT}
MODIFIERS = [{"UpperCase": 0.05}, {"TitleCase": 0.05}, {"Typos": 0.05}]
PAIRS = 500_000
SAMPLED_TOGETHER = 2000  # lines


def cases(inputs: Inputs) -> Iterator[Case]:
    packages = ["opustrainer==0.5"]
    trainer = inputs.environment("opustrainer", packages).with_name("opustrainer-train")
    for prefix, name in (inputs.real(), "real"), (inputs.grown(), "1M"):
        folder = inputs.prepared(prefix)
        tsv = inputs.made(f"{prefix.name}.tsv", lambda path, own=folder: _write_tsv(own, path))
        yield Case(
            f"{PAIRS:,} pairs in batches, sampled and augmented",
            name,
            call(batches, folder),
            "OpusTrainer, then SentencePiece's sampler",
            call(sampled_by_peers, trainer, tsv, folder, SCRATCH),
            3,
        )
        typed = ",".join(f"{change}={rate}" for change, rate in AUGMENT.items())
        ours = call(read_pipe, mtprep("stream", folder, "--augment", typed))
        peer = call(read_opustrainer, trainer, tsv, SCRATCH)
        yield Case(f"`stream`, {PAIRS:,} lines, augmented", name, ours, "OpusTrainer", peer, 2)
    whole = inputs.prepared(inputs.grown(4_500_000))
    job = "`load` and the batch at step 1,000,000, sampled and augmented"
    yield Case(job, "4.5M", call(first_batch, whole))


def _write_tsv(folder: Path, path: Path) -> None:
    with path.open("wb") as out:
        subprocess.run(
            mtprep("stream", folder, "--epoch", 0, "--no-shuffle"), stdout=out, check=True
        )


def batches(folder: str) -> str:
    import numpy as np

    import mtprep

    train, pairs, real, cells = mtprep.load(folder).numpy_batches(**VARIED), 0, 0, 0
    for sides, _ in train.at(range(10**9)):
        real += sum(map(np.count_nonzero, sides))
        cells += sum(side.size for side in sides)
        if (pairs := pairs + len(sides[0])) >= PAIRS:
            break
    return f"{1 - real / cells:.1%} padding"


def first_batch(folder: str) -> float:
    start = time.perf_counter()
    import mtprep

    next(iter(mtprep.load(folder).numpy_batches(**VARIED, start_step=1_000_000)))
    return time.perf_counter() - start


def _lines(command: list[str]) -> Generator[bytes, None, None]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=1 << 20) as process:
        yield from islice(process.stdout, PAIRS)
        process.stdout.close()


def read_pipe(command: list[str]) -> str:
    lines = _lines(command)
    next(lines)
    start, rest = time.perf_counter(), sum(1 for _ in islice(lines, PAIRS - 1))
    seconds = time.perf_counter() - start
    lines.close()
    if rest < PAIRS - 1:
        sys.exit(f"{command} ended early")
    return f"{rest / seconds:,.0f} lines a second after the first"


def _opustrainer(trainer: str, tsv: str, scratch: str) -> list[str]:
    """With a worker for each core, and writing to its standard output."""
    config = Path(scratch, "config.yml")  # JSON is YAML
    stages = {"stages": ["all"], "all": ["train 1.0", "until train inf"]}
    settings = {"datasets": {"train": tsv}, **stages, "modifiers": MODIFIERS}
    config.write_text(json.dumps(settings | {"seed": 0, "num_fields": 2}))
    sizes = "--batch-size", "10000", "--chunk-size", "1000"
    return [trainer, "-c", str(config), "-T", scratch, *sizes, "--log-level", "ERROR", "cat"]


def read_opustrainer(trainer: str, tsv: str, scratch: str) -> str:
    return read_pipe(_opustrainer(trainer, tsv, scratch))


def sampled_by_peers(trainer: str, tsv: str, folder: str, scratch: str) -> None:
    """Lists of ids, on both cores. They are not even batched."""
    import sentencepiece

    (stored,) = Path(folder).glob("*/tokenizer/*.model")
    model = sentencepiece.SentencePieceProcessor(model_file=str(stored))
    lines = _lines(_opustrainer(trainer, tsv, scratch))
    while some := list(islice(lines, SAMPLED_TOGETHER)):
        sides = [side for line in some for side in line.decode().rstrip("\n").split("\t")]
        model.encode(sides, enable_sampling=True, alpha=0.1, num_threads=2)
