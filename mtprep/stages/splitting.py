"""Text to words, first within each shard and then across them."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from mtprep.options import SIDES
from mtprep.stages.draft import DraftShard, Run, corpus_words, work_path
from mtprep.store.arrow_files import write_batch
from mtprep.words import Words, merge_distinct


def split_into_words(run: Run, shards: Sequence[DraftShard]) -> None:
    """Write each shard's `words` and `numbers`, and the `corpus_words` of each side."""
    list(run.workers.map(_split, shards, "Splitting into words"))
    list(run.workers.map(partial(_merge, shards), SIDES, "Collecting distinct words"))


def count_words(
    run: Run, shards: Sequence[DraftShard], kept: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """For each side, how often each of its `corpus_words` occurs in the pairs that are kept."""
    totals = [np.zeros(len(corpus_words(run.draft, side)), np.int64) for side in SIDES]
    tasks = [(shard, mask) for shard, mask in zip(shards, kept, strict=True) if mask.any()]
    for counted in run.workers.map(_count, tasks, "Counting words"):
        for total, (numbers, counts) in zip(totals, counted, strict=True):
            total[numbers] += counts
    return totals


def _split(shard: DraftShard) -> None:
    text = shard.text()
    words = {side: Words.split(text[side]).to_arrow() for side in SIDES}
    write_batch(shard.work_path("words"), pa.record_batch(words))


def _merge(shards: Sequence[DraftShard], side: str) -> None:
    words, numbers = merge_distinct([shard.words(side).distinct for shard in shards])
    write_batch(work_path(shards[0].draft, f"{side}.words"), pa.record_batch({"word": words}))
    for shard, own in zip(shards, numbers, strict=True):
        write_batch(shard.work_path(f"{side}.numbers"), pa.record_batch({"number": own}))


def _count(task: tuple[DraftShard, np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
    shard, kept = task
    return [(shard.numbers(s), shard.words(s).counts(kept).astype(np.int32)) for s in SIDES]
