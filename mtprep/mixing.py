"""Several prepared corpora with one vocabulary, batched as one."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from mtprep.batching import Step
from mtprep.batching.histogram import histogram, sorted_rows
from mtprep.batching.layouts import Layout
from mtprep.batching.sequences import Pairs, Sequences
from mtprep.corpus import Corpus
from mtprep.errors import Error
from mtprep.frameworks.batchable import Batchable
from mtprep.options import split_name
from mtprep.ragged import bounds, ranges
from mtprep.tokenizers.markers import Markers


def mix(
    corpora: Iterable[Corpus | tuple[Corpus, float]],
    *,
    temperature: float | None = None,
    tags: Sequence[str | None] | None = None,
) -> "Mix":
    """Corpora as one, with the batch methods of a corpus. An epoch has as many pairs as all.

    With `(corpus, weight)`, each corpus's share of an epoch is in proportion to its weight.
    With bare corpora it is in proportion to `pairs ** (1 / temperature)`, by default its size.
    `tags` names a reserved tag, or None, for each corpus, to go before each of its sources.
    """
    given: Any = corpora.items() if isinstance(corpora, Mapping) else corpora
    listed = given if isinstance(given, Iterable) else ()
    entries: list[Any] = [tuple(e) if isinstance(e, tuple | list) else (e,) for e in listed]
    if {len(e) for e in entries} not in ({1}, {2}) or not all(
        isinstance(e[0], Corpus) for e in entries
    ):
        raise Error("mix takes a list of loaded corpora, or a list of (corpus, weight).")
    members = [entry[0] for entry in entries]
    for other in members[1:]:
        if _vocabulary(other) != _vocabulary(members[0]):
            raise Error(
                f"{members[0].path} and {other.path} have different vocabularies, so an id would "
                "mean two things. Build one for all, and prepare each with --vocab DIR."
            )
    sizes = np.array([len(corpus.pairs("train").src.lengths) for corpus in members])
    if len(entries[0]) == 1:
        heat = _positive("temperature", 1 if temperature is None else temperature)
        weights = (sizes / sizes.max()) ** (1 / heat)
    elif temperature is None:
        weights = np.array([_positive("A weight", entry[1]) for entry in entries])
    else:
        raise Error("Give mix weights or a temperature, not both.")
    quotas = np.maximum(np.rint(weights / weights.sum() * sizes.sum()), 1).astype(int)
    tags = [None] * len(members) if tags is None else tags
    if isinstance(tags, str | Mapping) or not isinstance(tags, Sized) or len(tags) != len(members):
        raise Error(f"tags must list a tag or None for each of {len(members)} corpora: {tags!r}.")
    return Mix(tuple(members), tuple(quotas.tolist()), tuple(map(_tag_id, members, tags)))


@dataclass(frozen=True)
class Mix(Batchable):
    """What `mix` returns. Its valid and test splits are those of its corpora, end to end."""

    corpora: tuple[Corpus, ...]
    quotas: tuple[int, ...]  # each corpus's training pairs in an epoch
    tag_ids: tuple[int | None, ...]

    @property
    def markers(self) -> tuple[Markers, Markers]:
        return self.corpora[0].markers

    def pairs(self, split: str) -> Pairs:
        name = split_name(split)
        having = [i for i, corpus in enumerate(self.corpora) if name in corpus.splits]
        if not having:
            raise Error(f"None of the mixed corpora has a {name} split.")
        parts = [self.corpora[i].pairs(name) for i in having]
        src = _Joined([part.src for part in parts], [self.tag_ids[i] for i in having])
        return Pairs(name, src, _Joined([part.tgt for part in parts], [None] * len(parts)))

    def _home(self) -> tuple[Path | None, str]:
        return Path(self.corpora[0].path), repr(self.quotas)

    def _seats(self, layout: Layout) -> tuple[list[np.ndarray], Callable[[Sequence[Step]], Any]]:
        if layout.pairs.name != "train":
            return super()._seats(layout)
        lengths = layout.lengths()
        edges = bounds(np.array([len(c.pairs("train").src.lengths) for c in self.corpora]))
        by_length = [
            start + sorted_rows(histogram([side[start:end] for side in lengths]).cell_of)
            for start, end in pairwise(edges)
        ]
        draw = _Draw(layout, np.concatenate(by_length), edges, bounds(np.array(self.quotas)))
        return [draw.longest(side) for side in lengths], draw.batches


@dataclass(frozen=True)
class _Draw:
    """Which pair takes each seat in an epoch.

    A corpus's seats are spread evenly over its pairs in order of length, and move on by one pair
    each epoch. So a seat's length hardly changes, one plan serves all epochs, and every pair of
    a corpus is drawn equally often.
    """

    layout: Layout
    by_length: np.ndarray  # the rows of each corpus in turn
    row_edges: np.ndarray
    seat_edges: np.ndarray

    def longest(self, lengths: np.ndarray) -> np.ndarray:
        """For each seat, the longest of the rows that ever take it."""
        seats, ordered = np.arange(self.seat_edges[-1]), lengths[self.by_length]
        first, last = self._places(seats, lambda *_: 0), self._places(seats, lambda n, _: n - 1)
        return np.maximum(np.maximum.reduceat(ordered, first), ordered[last])

    def batches(self, steps: Sequence[Step]) -> list[Any]:
        return self.layout.batches([replace(step, rows=self._rows(step)) for step in steps])

    def _rows(self, step: Step) -> np.ndarray:
        places = self._places(step.rows, lambda size, quota: step.epoch % size * quota % size)
        return self.by_length[places]

    def _places(self, seats: np.ndarray, shift: Callable[[Any, Any], Any]) -> np.ndarray:
        corpus = np.searchsorted(self.seat_edges, seats, side="right") - 1
        size, quota = np.diff(self.row_edges)[corpus], np.diff(self.seat_edges)[corpus]
        within = ((seats - self.seat_edges[corpus]) * size + shift(size, quota)) // quota
        return self.row_edges[corpus] + within


@dataclass(frozen=True)
class _Joined:
    """The rows of several corpora end to end, each after its corpus's tag."""

    parts: list[Sequences]
    tag_ids: list[int | None]

    @cached_property
    def lengths(self) -> np.ndarray:
        tagged = zip(self.parts, self.tag_ids, strict=True)
        return np.concatenate([p.lengths.astype(np.int32) + (t is not None) for p, t in tagged])

    def gather(self, rows: np.ndarray) -> np.ndarray:
        starts = bounds(self.lengths[rows])
        ids, first = np.empty(starts[-1], np.int64), 0
        for part, tag in zip(self.parts, self.tag_ids, strict=True):
            mine = np.flatnonzero((rows >= first) & (rows < first + len(part.lengths)))
            if len(mine):
                own = rows[mine] - first
                ids[ranges(starts[mine] + (tag is not None), part.lengths[own])] = part.gather(own)
                if tag is not None:
                    ids[starts[mine]] = tag
            first += len(part.lengths)
        return ids


def _vocabulary(corpus: Corpus) -> tuple[Any, ...]:
    return corpus.src_tokenizer.fingerprint, corpus.tgt_tokenizer.fingerprint, corpus.markers


def _positive(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise Error(f"{name} must be a number above 0, not {value!r}.")
    return float(value)


def _tag_id(corpus: Corpus, tag: str | None) -> int | None:
    reserved = corpus.src_tokenizer.tags
    if tag is not None and tag not in reserved:
        raise Error(
            f"The vocabulary of {corpus.path} has no tag {tag!r} (it has "
            f"{', '.join(reserved) or 'none'}). Reserve tags with --tags when it is built."
        )
    return None if tag is None else reserved[tag]
