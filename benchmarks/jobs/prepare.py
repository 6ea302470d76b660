"""Text to stored ids, on the inputs that the code was tuned on and on others."""

import gzip
import multiprocessing
import random
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import ROOT, SCRATCH, Case, Command, call, mtprep
from benchmarks.inputs import DATA, DE_EN, SHARED, Inputs

PEER = SHARED / "tools" / "peer_prepare.py"
SAMPLE = ROOT / "mtprep" / "sample"


def cases(inputs: Inputs) -> Iterator[Case]:
    real, million = inputs.real(), inputs.grown()
    yield Case("`import mtprep`", "", [sys.executable, "-c", "import mtprep"])
    yield Case("`mtprep --help`", "", mtprep("--help"))
    small = peer(SAMPLE / "train", 2000)
    yield Case("`prepare`", "sample", ours("sample"), "peer_prepare", small, 1)
    for name, prefix, target in (("real", real, 2), ("1M", million, 6)):
        yield subwords("`prepare`", name, prefix, target)
    yield Case(
        "`mtprep.prepare()`",
        "real",
        call(from_python, real, SCRATCH),
        "peer_prepare",
        peer(real),
        2,
    )
    for name, prefix in (("real", real), ("1M", million)):
        script = [sys.executable, "scripts/build_vocab.py", str(prefix), *DE_EN, "-o", SCRATCH]
        trainer = call(train_sentencepiece, prefix, SCRATCH)
        command = [*script, "--vocab-size", "32000"]
        yield Case("`build_vocab.py`", name, command, "SentencePiece's trainer", trainer, 1)

    for name, prefix, target in (("real", real, 2), ("1M", million, 4)):
        command = ours(prefix, "--tokenizer", "spacy")
        yield Case(
            "`prepare`, spaCy",
            name,
            command,
            "`tokenizer.pipe`, 2 processes",
            call(spacy_loop, prefix),
            target,
        )
    unigram = ours(real, "--tokenizer", "unigram", "--vocab-size", 32_000)
    yield Case(
        "`prepare`, unigram",
        "real",
        unigram,
        "peer_prepare, unigram",
        call(peer_unigram, real, SCRATCH),
        1,
    )
    packed = ours(DATA / "de-en" / "train", "--vocab-size", 32_000)
    yield Case(
        "`prepare`", "real, gzip", packed, "gunzip, peer_prepare", call(peer_gzip, SCRATCH), 1
    )
    for name, code in (("Japanese", "jpn"), ("Chinese", "zho-CN"), ("Russian", "rus")):
        yield subwords(
            "`prepare`", f"{name}, 100k", inputs.made(code, lambda p, c=code: spliced(c, p)), 1
        )
    documents = inputs.made("documents", lambda prefix: joined(real, prefix))
    yield subwords("`prepare`", "documents of 20 sentences", documents, 1, "--max-len", 2048)

    folder, text = inputs.prepared(real), Path(f"{million}.de")
    encode = mtprep("encode", folder, "--lang", "de")
    yield Case(
        "`encode`", "1M lines", encode, "SentencePiece loop", call(encode_loop, folder), 2, text
    )
    ids = inputs.made("million.ids", lambda path: encoded(folder, text, path))
    decode = mtprep("decode", folder, "--lang", "de")
    yield Case(
        "`decode`", "1M lines", decode, "SentencePiece loop", call(decode_loop, folder), 1, ids
    )


def ours(source: object, *options: object) -> Command:
    return mtprep("prepare", source, *DE_EN, "-o", SCRATCH, *options)


def peer(prefix: Path, size: int = 32_000) -> Command:
    return [sys.executable, str(PEER), str(prefix), SCRATCH, "--vocab-size", str(size)]


def subwords(job: str, name: str, prefix: Path, target: float, *options: object) -> Case:
    command = ours(prefix, "--vocab-size", 32_000, *options)
    return Case(job, name, command, "peer_prepare", peer(prefix), target)


def spliced(code: str, prefix: Path, pairs: int = 100_000) -> None:
    """NTREX grown: each pair is the start of one sentence and the end of another. Saved as .de."""
    names = {"de": f"ref.{code}", "en": "src.eng"}
    for language, name in names.items():
        lines = (DATA / "ntrex" / f"newstest2019-{name}.txt").read_text("utf-8").splitlines()
        draws = random.Random(0)  # the same for both sides
        with Path(f"{prefix}.{language}").open("w", encoding="utf-8") as out:
            for _ in range(pairs):
                first, second, cut = draws.choice(lines), draws.choice(lines), draws.random()
                print(first[: int(cut * len(first))] + second[int(cut * len(second)) :], file=out)


def joined(source: Path, prefix: Path, sentences: int = 20) -> None:
    for language in ("de", "en"):
        lines = Path(f"{source}.{language}").read_bytes().splitlines()
        groups = (lines[n : n + sentences] for n in range(0, len(lines), sentences))
        Path(f"{prefix}.{language}").write_bytes(b"".join(b" ".join(g) + b"\n" for g in groups))


def encoded(folder: Path, text: Path, path: Path) -> None:
    with text.open("rb") as given, path.open("wb") as out:
        subprocess.run(
            mtprep("encode", folder, "--lang", "de"), stdin=given, stdout=out, check=True
        )


def from_python(prefix: str, out: str) -> None:
    import mtprep

    mtprep.prepare(prefix, src="de", tgt="en", out=out, vocab_size=32_000)


def train_sentencepiece(prefix: str, out: str) -> None:
    import sentencepiece

    sentencepiece.SentencePieceTrainer.train(
        input=[f"{prefix}.de", f"{prefix}.en"],
        model_prefix=f"{out}/peer",
        model_type="bpe",
        vocab_size=32_000,
        byte_fallback=True,
        num_threads=multiprocessing.cpu_count(),
    )


def run_peer(prefix: str, out: str) -> None:
    import runpy

    sys.argv[1:] = [prefix, out]
    runpy.run_path(str(PEER), run_name="__main__")


def peer_unigram(prefix: str, out: str) -> None:
    from sentencepiece import SentencePieceTrainer

    train = SentencePieceTrainer.train
    SentencePieceTrainer.train = lambda **given: train(**given | {"model_type": "unigram"})
    run_peer(prefix, out)


def peer_gzip(out: str) -> None:
    for language in ("de", "en"):
        with (
            gzip.open(DATA / "de-en" / f"train.{language}.gz") as packed,
            Path(out, f"train.{language}").open("wb") as plain,
        ):
            shutil.copyfileobj(packed, plain)
    run_peer(f"{out}/train", out)


def spacy_loop(prefix: str) -> None:
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        pool.starmap(count_tokens, [(prefix, "de"), (prefix, "en")])


def count_tokens(prefix: str, language: str) -> int:
    """Tokens and their counts only: the loop stores no ids."""
    import spacy

    counts: Counter[str] = Counter()
    with Path(f"{prefix}.{language}").open(encoding="utf-8", newline="\n") as lines:
        for doc in spacy.blank(language).tokenizer.pipe(line.strip() for line in lines):
            counts.update([token.text for token in doc])
    return len(counts)


def encode_loop(folder: str) -> None:
    import sentencepiece

    model = sentencepiece.SentencePieceProcessor(model_file=f"{folder}/tokenizer.model")
    for line in sys.stdin:
        print(" ".join(map(str, model.encode(line.rstrip("\n")))))


def decode_loop(folder: str) -> None:
    import sentencepiece

    model = sentencepiece.SentencePieceProcessor(model_file=f"{folder}/tokenizer.model")
    for line in sys.stdin:
        print(model.decode(list(map(int, line.split()))))
