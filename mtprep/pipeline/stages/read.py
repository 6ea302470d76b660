"""Sources to shards of text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import xxhash

from mtprep.arrays.record_batches import concat_batches
from mtprep.console import progress
from mtprep.errors import Error
from mtprep.options.names import SPLITS
from mtprep.pipeline.draft import DraftShard, Run, Span
from mtprep.recipes.recipe import at_key
from mtprep.sources.blocks import with_meta
from mtprep.sources.pairs import blocks
from mtprep.sources.part import BLOCK_BYTES, META, Part
from mtprep.store.arrow_files import write_batch
from mtprep.store.manifest import Input
from mtprep.workers import Workers, ordered

SMALL = BLOCK_BYTES // 16  # inputs with fewer bytes share a shard: each costs two memory maps
PARTS_A_TASK = 50  # to be fingerprinted
OnShard = Callable[[DraftShard], None] | None


class _Task(NamedTuple):
    number: int  # among all inputs
    part: Part
    blank: DraftShard  # what its shards have in common
    meta: dict[str, str]  # the user's columns, by name


@dataclass
class _Read:
    """What came of one part: shards on disk or, if it is small, one block in memory."""

    number: int
    blank: DraftShard
    shards: list[DraftShard] = field(default_factory=list)
    small: pa.RecordBatch | None = None
    content: str | None = None  # a hash of its pairs, if it has no fingerprint of its own

    @property
    def pairs(self) -> int:
        return sum(shard.pairs for shard in self.shards) + len(self.small or ())


def describe_inputs(parts: Sequence[Part], workers: Workers) -> list[Input]:
    """The manifest's entry for each part."""
    return [
        {"origin": part.origin, "split": part.split, "unit": part.unit, "fingerprint": fingerprint}
        for part, fingerprint in zip(parts, _fingerprints(parts, workers), strict=True)
    ]


def read_shards(run: Run, inputs: list[Input], on_shard: OnShard) -> list[DraftShard]:
    """Write the parts' pairs to shards. An input that has no fingerprint gets that of its pairs.

    The task that reads calls `on_shard` for each full shard of a file.
    """
    shards, parts = [], [part for section in run.sections for part in section.parts]
    reads = _with_contents_noted(_read_all(run, on_shard), inputs)
    for (_, are_small), alike in groupby(reads, lambda read: (read.blank.section, not read.shards)):
        if are_small:
            shards += [_write_together(group) for group in _filling_shards(alike)]
        else:
            shards += [shard for read in alike for shard in read.shards]
    for entry, now in zip(inputs, _fingerprints(parts, run.workers), strict=True):
        if now not in (None, entry["fingerprint"]):
            raise Error(f"{entry['origin']} changed while it was read. Run this again.")
    return shards


def _fingerprints(parts: Sequence[Part], workers: Workers) -> list[str | None]:
    remote = [part for part in parts if not part.in_memory]
    size = min(PARTS_A_TASK, len(remote) // workers.count // 4 + 1)
    tasks = [remote[start : start + size] for start in range(0, len(remote), size)]
    found = chain.from_iterable(workers.map(_fingerprint_each, tasks, "Checking"))
    return [_fingerprint_each([part])[0] if part.in_memory else next(found) for part in parts]


def _fingerprint_each(parts: Sequence[Part]) -> list[str | None]:
    return [part.fingerprint() if part.fingerprint else None for part in parts]


def _with_contents_noted(reads: Iterator[_Read], inputs: list[Input]) -> Iterator[_Read]:
    for read in reads:
        if read.content:
            inputs[read.number]["fingerprint"] = read.content
        yield read


def _tasks(run: Run) -> list[_Task]:
    tasks: list[_Task] = []
    for number, section in enumerate(run.sections):
        is_stored = section.split in SPLITS and not run.recipe.has_target_tags
        blank = DraftShard(run.draft, section.split, 0, (), section.languages, number, is_stored)
        meta = section.options.meta_columns
        tasks += [_Task(n, part, blank, meta) for n, part in enumerate(section.parts, len(tasks))]
    return tasks


def _read_all(run: Run, on_shard: OnShard) -> Iterator[_Read]:
    """In order. Files are read ahead by the workers, unless a limit must be counted through."""
    read, tasks = partial(_read, on_shard), _tasks(run)
    left = {
        number: section.options.limit
        for number, section in enumerate(run.sections)
        if section.options.limit and section.split == "train"
    }
    free = [task for task in tasks if not task.part.in_memory and task.blank.section not in left]
    ahead = ordered(run.workers.submit, read, free, 4 * run.workers.count)
    for task in progress(tasks, "Reading", len(tasks)):
        section, is_here = task.blank.section, task.part.in_memory
        with at_key(run.sections[section].key):
            if section not in left:
                found = read(task) if is_here else next(ahead)
            elif left[section]:
                limited = partial(read, task, left[section])
                found = limited() if is_here else run.workers.run(limited)
                left[section] -= found.pairs
            else:
                continue
        yield found


def _read(on_shard: OnShard, task: _Task, limit: int | None = None) -> _Read:
    number, part, blank, meta = task
    read, content = _Read(number, blank), xxhash.xxh3_128()
    for block in progress(blocks(part, limit), f"Reading {part.origin}"):
        _refuse_malformed(part, block)
        if meta:
            _refuse_lacking(part, block, meta)
            block = with_meta(block, meta)
        if not part.fingerprint:
            content.update(block.serialize())
            read.content = content.hexdigest()
        if read.small is None and not read.shards and block.nbytes < SMALL:
            read.small = block
            continue
        for whole in filter(None, (read.small, block)):  # a small first block had more after it
            spans = (Span(number, 0, len(whole)),)
            shard = replace(blank, number=len(read.shards), spans=spans)
            write_batch(shard.text_path, whole)
            read.shards.append(shard)
            if on_shard and part.fingerprint and whole.nbytes >= BLOCK_BYTES:
                on_shard(shard)
        read.small = None
    if not read.pairs:
        raise Error(f"There are no pairs in {part.origin}.")
    return read


def _refuse_malformed(part: Part, block: pa.RecordBatch) -> None:
    if part.split in ("valid", "test") and block["malformed"].true_count:
        line = block.filter(block["malformed"])["line"][0]
        raise Error(
            f"{part.origin}, {part.unit} {line} cannot be read as a pair. Please mend it: "
            f"{part.split} is kept whole, so nothing is dropped from it."
        )


def _refuse_lacking(part: Part, block: pa.RecordBatch, meta: dict[str, str]) -> None:
    for name, column in meta.items() if part.split == "train" else ():
        if META + name not in block.column_names:
            raise Error(
                f"{part.origin} has no column {column}, which --meta or --keep asks for. They "
                f"take a table's columns: by their names, or by number, as in --meta {name}=3."
            )


def _filling_shards(reads: Iterator[_Read]) -> Iterator[list[_Read]]:
    group, size = [], 0
    for read in reads:
        assert read.small is not None
        group.append(read)
        size += read.small.nbytes
        if size >= BLOCK_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _write_together(group: list[_Read]) -> DraftShard:
    sizes = [read.pairs for read in group]
    stops = np.cumsum(sizes).tolist()
    spans = tuple(
        Span(read.number, stop - read.pairs, stop) for read, stop in zip(group, stops, strict=True)
    )
    text = concat_batches([read.small for read in group])
    if len(group) > 1:
        numbers = np.array([read.number for read in group], np.int32)
        text = text.append_column("input", pa.array(np.repeat(numbers, sizes)))
    shard = replace(group[0].blank, spans=spans)
    write_batch(shard.text_path, text)
    return shard
