"""The whole report, against scripts that give only its lengths and token counts."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import SCRATCH, Case, call, mtprep
from benchmarks.inputs import DE_EN, Inputs

PERCENTILES = (0.5, 0.95, 0.99)


def cases(inputs: Inputs) -> Iterator[Case]:
    source = inputs.grown()
    folder = inputs.prepared(source)
    ours = mtprep("stats", folder, "--json")
    yield Case("`stats` on a folder", "1M", ours, "pandas, lengths only", call(frames, folder), 2)
    yield Case("`stats --html`", "1M", call(page, folder, SCRATCH))
    model = folder / "tokenizer.model"
    ours = mtprep("stats", source, *DE_EN, "--tokenizer", model, "--json")
    peer = call(script, source, model)
    yield Case("`stats` on text", "1M", ours, "SentencePiece and NumPy, lengths only", peer, 2)


def page(folder: str, scratch: str) -> str:
    import mtprep

    size = Path(scratch, "report.html").write_bytes(mtprep.load(folder).html().encode())
    return f"{size / 1e6:.1f} MB"


def frames(folder: str) -> None:
    """From the same Arrow files, with the ids and the word counts ready made."""
    import pandas as pd
    import pyarrow as pa

    def frame(kind: str) -> pd.DataFrame:
        files = sorted(Path(folder).glob(f"*/*.{kind}.arrow"))
        tables = [pa.ipc.open_file(pa.memory_map(str(file))).read_all() for file in files]
        return pa.concat_tables(tables).to_pandas(types_mapper=pd.ArrowDtype)

    pairs = frame("ids").join(frame("text"))
    pairs = pairs[pairs["fate"].astype(str) == "train"]
    for side in ("src", "tgt"):
        ids = pairs[f"{side}_ids"]
        for lengths in (ids.list.len(), pairs[f"{side}_words"], pairs[side].str.len()):
            print(lengths.describe(PERCENTILES))
        print(ids.list.flatten().value_counts())


def script(prefix: str, model: str) -> None:
    from itertools import chain, islice

    import numpy as np
    from sentencepiece import SentencePieceProcessor

    tokenizer = SentencePieceProcessor(model_file=model)
    for language in ("de", "en"):
        lengths, counts = [], np.zeros(len(tokenizer), np.int64)
        with Path(f"{prefix}.{language}").open(encoding="utf-8", newline="\n") as file:
            while lines := [line.rstrip("\n") for line in islice(file, 50_000)]:
                rows = tokenizer.encode(lines)  # on every core
                words = (len(line.split()) for line in lines)
                lengths += zip(map(len, rows), words, map(len, lines), strict=True)
                counts += np.bincount(np.fromiter(chain(*rows), np.int32), minlength=len(counts))
        print(np.quantile(lengths, PERCENTILES, axis=0), counts)
