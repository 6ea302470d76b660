"""Tables: `encode_table` against `datasets.map`, `convert` against a loop, and `export`."""

import csv
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import SCRATCH, Case, call, mtprep
from benchmarks.inputs import Inputs
from benchmarks.jobs.pretrained import MODELS, PROCESSES, as_a_first_run

ROWS = 100_000
VECTORS = 20_000
PREFIX = "summarize: "


def cases(inputs: Inputs) -> Iterator[Case]:
    articles = inputs.made("articles.parquet", partial(save_articles, inputs.grown()))
    ours, peer = (call(job, articles, SCRATCH) for job in (encode_table, datasets_map))
    yield Case("encode_table with T5", "100,000 rows", ours, "datasets.map", peer, target=2)
    for style in ("list", "numpy"):
        table = inputs.made(f"vectors.{style}.csv", partial(save_vectors, inputs.real(), style))
        ours = mtprep("convert", table, "-o", f"{SCRATCH}/out.tfrecord")
        peer = call(example_loop, table, f"{SCRATCH}/out.tfrecord")
        data = f"{VECTORS:,} x 768 floats"
        yield Case(f"convert, {style} cells", data, ours, "pandas, tf.train.Example", peer, 2)


def encode_table(path: str, scratch: str) -> str:
    import pandas as pd

    from mtprep import encode_table

    as_a_first_run(scratch)
    examples = encode_table(
        pd.read_parquet(path),
        tokenizer=f"hf:{MODELS['T5']}",
        text="document",
        target="summary",
        prefix=PREFIX,
        max_len=1024,
        max_target_len=128,
    )
    return f"{len(examples):,} rows"


def datasets_map(path: str, scratch: str, processes: int | None = PROCESSES) -> None:
    """The summarization example of transformers."""
    import pandas as pd
    from datasets import Dataset
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MODELS["T5"])

    def encode(batch: dict[str, list[str]]) -> dict[str, object]:
        documents = [PREFIX + document for document in batch["document"]]
        labels = tokenizer(text_target=batch["summary"], max_length=128, truncation=True)
        inputs = tokenizer(documents, max_length=1024, truncation=True)
        return {**inputs, "labels": labels["input_ids"]}

    table = Dataset.from_pandas(pd.read_parquet(path))
    table.map(encode, batched=True, num_proc=processes, remove_columns=table.column_names)


def example_loop(path: str, out: str) -> None:
    """With the quickest parser for each style, rather than the usual `ast.literal_eval`."""
    import numpy as np
    import pandas as pd
    import tensorflow as tf

    with tf.io.TFRecordWriter(out) as writer:
        for text, label, cell in pd.read_csv(path).itertuples(index=False):
            vector = (
                json.loads(cell) if "," in cell else np.fromstring(cell[1:-1], sep=" ").tolist()
            )
            features = {
                "text": tf.train.Feature(bytes_list=tf.train.BytesList(value=[text.encode()])),
                "label": tf.train.Feature(int64_list=tf.train.Int64List(value=[label])),
                "vector": tf.train.Feature(float_list=tf.train.FloatList(value=vector)),
            }
            example = tf.train.Example(features=tf.train.Features(feature=features))
            writer.write(example.SerializeToString())


def save_articles(prefix: Path, path: Path) -> None:
    """Each row is five lines as its document, and a sixth as its summary."""
    import pandas as pd

    lines = [line for line in _english(prefix) if line.strip()]
    starts = range(0, 6 * ROWS, 6)
    documents = ["\n".join(lines[start : start + 5]) for start in starts]
    pd.DataFrame({"document": documents, "summary": [lines[n + 5] for n in starts]}).to_parquet(
        path
    )


def save_vectors(prefix: Path, style: str, path: Path) -> None:
    import numpy as np

    vectors = np.random.default_rng(0).standard_normal((1000, 768), np.float32)
    cells = [str(vector.tolist() if style == "list" else vector) for vector in vectors]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["text", "label", "vector"])
        texts = _english(prefix)[:VECTORS]
        writer.writerows((text, n % 5, cells[n % len(cells)]) for n, text in enumerate(texts))


def _english(prefix: Path) -> list[str]:
    return Path(f"{prefix}.en").read_text("utf-8").split("\n")
