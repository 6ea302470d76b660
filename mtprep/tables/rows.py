"""Cutting rows of ids, and putting markers around them."""

from collections.abc import Sequence

import numpy as np

from mtprep.ragged import Ragged


def first(rows: Ragged, counts: np.ndarray) -> Ragged:
    """The first `counts[i]` ids of each row i."""
    if np.array_equal(counts, rows.lengths):
        return rows
    starts = rows.offsets[:-1]
    bounds = np.append(np.column_stack([starts, starts + counts]), rows.offsets[-1])
    return Ragged(rows.values, bounds).take(np.arange(0, len(bounds) - 1, 2))


def joined(*parts: Ragged | Sequence[int]) -> Ragged:
    """Row by row, the parts end to end. A plain sequence of ids is the same for every row."""
    some = next(part for part in parts if isinstance(part, Ragged))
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
