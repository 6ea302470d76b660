"""Rows of integers of uneven length, held as two flat arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from mtprep.arrays.strings import utf8

FEW_OF = 50  # up to one row in so many, the stretches between rows are copied whole


@dataclass(frozen=True)
class Ragged:
    """Row i is `values[offsets[i]:offsets[i + 1]]`. Offsets run from 0 to `len(values)`."""

    values: np.ndarray
    offsets: np.ndarray

    @classmethod
    def from_lengths(cls, values: np.ndarray, lengths: np.ndarray) -> "Ragged":
        return cls(values, bounds(lengths))

    @classmethod
    def from_arrow(cls, lists: pa.Array) -> "Ragged":
        """A view of an Arrow list array without nulls."""
        offsets = lists.offsets.to_numpy()
        values = lists.values.to_numpy()[offsets[0] : offsets[-1]]
        return cls(values, offsets - offsets[0] if offsets[0] else offsets)

    @classmethod
    def from_lists(cls, lists: Sequence[Sequence[int]]) -> "Ragged":
        return cls.from_arrow(pa.array(lists, pa.large_list(pa.int32())))

    @classmethod
    def concatenate(cls, parts: Sequence["Ragged"]) -> "Ragged":
        if not parts:
            return cls.from_lists([])
        values = np.concatenate([part.values for part in parts])
        return cls.from_lengths(values, np.concatenate([part.lengths for part in parts]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def take(self, rows: np.ndarray) -> "Ragged":
        """These rows, in this order."""
        # Seen as byte strings, the rows are copied by Arrow with one memcpy each, which is
        # several times faster than its list kernel or NumPy's repeat-and-index.
        width = self.values.itemsize
        has_byte_offsets = width == 1 and self.offsets.dtype == np.int64
        if len(rows) * 8 < len(self) and not has_byte_offsets:  # spare a pass over every offset
            starts = self.offsets[rows]
            sizes = self.offsets[rows + 1] - starts
            return Ragged.from_lengths(self.values[ranges(starts, sizes)], sizes)
        byte_offsets = np.ascontiguousarray(self.offsets, np.int64)
        byte_offsets = byte_offsets if width == 1 else byte_offsets * width
        buffers = [None, pa.py_buffer(byte_offsets), pa.py_buffer(self.values)]
        strings = pa.Array.from_buffers(pa.large_binary(), len(self), buffers)
        _, offset_buffer, data = strings.take(rows).buffers()
        offsets = np.frombuffer(offset_buffer, np.int64, len(rows) + 1) >> (width.bit_length() - 1)
        return Ragged(np.frombuffer(data or b"", self.values.dtype, offsets[-1]), offsets)

    def gather(self, rows: np.ndarray) -> np.ndarray:
        """The values of these rows, end to end."""
        return self.take(rows).values

    def expand(self, table: "Ragged") -> "Ragged":
        """Each value replaced by the row of `table` that it names: words become their ids."""
        table_offsets, sizes = (
            np.ascontiguousarray(table.offsets, np.int64),
            np.empty(len(self), np.int64),
        )
        _kernels().add_up_sizes(*self.for_kernel(), table_offsets, sizes)
        expanded = bounds(sizes)
        values = np.empty(expanded[-1], table.values.dtype)
        entries = np.ascontiguousarray(table.values).view(np.uint8), table_offsets
        _kernels().copy_entries(
            self.for_kernel()[0], *entries, values.itemsize, values.view(np.uint8)
        )
        return Ragged(values, expanded)

    def sums_of(self, table: np.ndarray) -> np.ndarray:
        """For each row, the sum of the whole numbers in `table` that its values name."""
        sums = np.empty(len(self), np.int64)
        _kernels().add_up(*self.for_kernel(), np.ascontiguousarray(table, np.int64), sums)
        return sums.view(np.uint64) if table.dtype == np.uint64 else sums

    def counts(self, size: int, kept: np.ndarray) -> np.ndarray:
        """How often each value below `size` occurs in the rows that a mask keeps."""
        counts = np.zeros(size, np.int64)
        _kernels().count(*self.for_kernel(), np.ascontiguousarray(kept), counts)
        return counts

    def digests(self, table: np.ndarray, earlier: np.ndarray | None = None) -> np.ndarray:
        """For each row, a 64-bit hash of the entries that it names, after an `earlier` hash."""
        digests = np.zeros(len(self), np.uint64) if earlier is None else earlier.copy()
        _kernels().digest(*self.for_kernel(), np.ascontiguousarray(table, np.int32), digests)
        return digests

    def sketches(self) -> np.ndarray:
        """For each row, 32 bits of which each of its values sets one."""
        bags = np.empty(len(self), np.uint32)
        _kernels().sketch(*self.for_kernel(), bags)
        return bags

    def replace(self, rows: np.ndarray, others: "Ragged") -> "Ragged":
        """A copy in which these rows are `others`."""
        if not len(rows):
            return self
        if len(rows) * FEW_OF > len(self):
            order = np.arange(len(self))
            order[rows] = len(self) + np.arange(len(rows))
            return Ragged.concatenate([self, others]).take(order)
        stretches, done, lengths = [], 0, self.lengths
        for n in np.argsort(rows).tolist():
            stretches.append(self.values[done : self.offsets[rows[n]]])
            stretches.append(others.values[others.offsets[n] : others.offsets[n + 1]])
            done = self.offsets[rows[n] + 1]
        lengths[rows] = others.lengths
        return Ragged.from_lengths(np.concatenate([*stretches, self.values[done:]]), lengths)

    def with_runs(self, places: np.ndarray, runs: "Ragged") -> "Ragged":
        """A copy in which the value at each of these ascending places is a row of `runs`."""
        sizes = runs.lengths
        if (sizes == 1).all():
            values = self.values.copy()
            values[places] = runs.values
            return self.with_values(values)
        times = np.ones(len(self.values), np.int64)
        times[places] = sizes
        values, growth = np.repeat(self.values, times), bounds(sizes - 1)
        values[ranges(places + growth[:-1], sizes)] = runs.values
        return Ragged(values, self.offsets + growth[np.searchsorted(places, self.offsets)])

    def with_values(self, values: np.ndarray) -> "Ragged":
        return Ragged(values, self.offsets)

    def sums(self) -> np.ndarray:
        """Each row's sum. Unsigned 64-bit values wrap around, as hashes need."""
        dtype = self.values.dtype if self.values.itemsize == 8 else np.dtype(np.int64)
        sums = np.zeros(len(self), dtype)
        filled = np.flatnonzero(self.lengths)  # reduceat has no way to say "empty"
        sums[filled] = np.add.reduceat(self.values, self.offsets[filled], dtype=dtype)
        return sums

    def to_arrow(self) -> pa.Array:
        return pa.LargeListArray.from_arrays(self.offsets.astype(np.int64), self.values)

    def tolist(self) -> list[list[int]]:
        values, offsets = self.values.tolist(), self.offsets.tolist()
        return [values[start:end] for start, end in pairwise(offsets)]

    def for_kernel(self) -> tuple[np.ndarray, np.ndarray]:
        return np.ascontiguousarray(self.values, np.int32), np.ascontiguousarray(
            self.offsets, np.int64
        )


def _kernels() -> Any:
    from mtprep.arrays.kernels import rows

    return rows


def bounds(sizes: np.ndarray) -> np.ndarray:
    """Where runs of these sizes start, and where the last one ends."""
    edges = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, dtype=np.int64, out=edges[1:])
    return edges


def ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """`arange(start, start + size)` for each start and size, end to end."""
    edges = bounds(sizes)
    return np.repeat(starts - edges[:-1], sizes) + np.arange(edges[-1])


def first(rows: Ragged, counts: np.ndarray) -> Ragged:
    """The first `counts[i]` ids of each row i."""
    return rows if np.array_equal(counts, rows.lengths) else _halves(rows, counts, 0)


def parted_at(rows: Ragged, counts: np.ndarray) -> tuple[Ragged, Ragged]:
    """Those, and the others."""
    return _halves(rows, counts, 0), _halves(rows, counts, 1)


def _halves(rows: Ragged, counts: np.ndarray, which: int) -> Ragged:
    starts = rows.offsets[:-1]
    bounds = np.append(np.column_stack([starts, starts + counts]), rows.offsets[-1])
    return Ragged(rows.values, bounds).take(np.arange(which, len(bounds) - 1, 2))


def common_start(one: Ragged, other: Ragged) -> np.ndarray:
    """Row by row, how many ids both begin with."""
    counts = np.minimum(one.lengths, other.lengths)
    one, other = first(one, counts), first(other, counts)
    differing = np.flatnonzero(one.values != other.values)
    rows = np.searchsorted(one.offsets, differing, side="right") - 1
    np.minimum.at(counts, rows, differing - one.offsets[rows])
    return counts


def joined(*parts: Ragged | Sequence[int]) -> Ragged:
    """Row by row, the parts end to end. A plain sequence of ids is the same for every row."""
    parts = tuple(part for part in parts if isinstance(part, Ragged) or len(part))
    some = next(part for part in parts if isinstance(part, Ragged))
    if len(parts) == 1:
        return some
    pool, picks, before = [], [], 0  # picks: for each part and row, a row of the whole pool
    for part in parts:
        if isinstance(part, Ragged):
            pool.append(part)
            picks.append(before + np.arange(len(some)))
        else:
            pool.append(Ragged(np.array(part, some.values.dtype), np.array([0, len(part)])))
            picks.append(np.full(len(some), before))
        before += len(pool[-1])
    taken = Ragged.concatenate(pool).take(np.column_stack(picks).ravel())
    return Ragged(taken.values, taken.offsets[:: len(parts)])


class Names:
    """A text for each id, to write rows of ids out with spaces between them."""

    def __init__(self, names: Iterable[str]) -> None:
        self._spaced = Ragged(*utf8(pa.array([f"{name} " for name in names], pa.large_string())))

    def lines(self, ids: Ragged) -> Ragged:
        """Each row's UTF-8, with a line feed at its end."""
        text, is_empty = ids.expand(self._spaced), ids.lengths == 0
        if is_empty.any():
            spaced = np.insert(text.values, text.offsets[:-1][is_empty], 0)
            text = Ragged.from_lengths(spaced, text.lengths + is_empty)
        text.values[text.offsets[1:] - 1] = ord("\n")
        return text
