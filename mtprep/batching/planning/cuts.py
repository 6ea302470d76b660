"""Where to cut a line of rows into batches. Cuts run from 0 to the number of rows."""

import heapq

import numpy as np

from mtprep.arrays.ragged import bounds
from mtprep.batching.planning.buckets import bucket_rows
from mtprep.batching.planning.histogram import Histogram

BATCH_PRICE = 0.07  # one more batch must save this share of a full batch's cells
RECURRENCE_PRICE = 0.3  # of a batch that recurs, as a share of that price
SEARCH_POINTS = 16_000  # places inside batches that the search for better cuts may try
MOST_POINTS_A_BATCH = 64
POINTS_AT_ONCE = 48  # whose batches are priced in one go


def even_cuts(rows: int, size: int, world: int, steps: int = 0) -> np.ndarray:
    """Full batches but for the last few or, if there are to be more `steps`, equal shares."""
    if (steps - 1) * world * size >= rows >= steps * world:
        return np.arange(steps * world + 1) * rows // (steps * world)
    return split_for_workers(np.append(np.arange(0, rows, size), rows), world)


def full_cuts(capacity: np.ndarray) -> np.ndarray:
    """Fill each batch in turn. `capacity` is the most rows of a batch that holds each row."""
    sizes = np.arange(1, min(int(capacity.max()), len(capacity)) + 1)
    cuts = [0]
    while (at := cuts[-1]) < len(capacity):
        allowed = np.minimum.accumulate(capacity[at : at + int(capacity[at])])
        cuts.append(at + int(np.count_nonzero(allowed >= sizes[: len(allowed)])))
    return np.array(cuts)


def fewest_cuts(cells: Histogram, max_tokens: int) -> np.ndarray:
    """Cut rows sorted by cell into full batches."""
    capacity = bucket_rows(cells.widths.max(axis=1), max_tokens)
    return full_cuts(np.repeat(capacity.astype(np.min_scalar_type(max_tokens)), cells.counts))


def cheapest_cuts(cells: Histogram, max_tokens: int) -> np.ndarray:
    """Cut rows sorted by cell so that padding, plus a price for each batch, is least.

    A shortest path over the places worth trying: the ends of cells, the cuts of full batches
    (so that there is always a path), and a grid between those.
    """
    edges = bounds(cells.counts)
    capacity = bucket_rows(cells.widths.max(axis=1), max_tokens)
    full = fewest_cuts(cells, max_tokens)
    parts = min(SEARCH_POINTS // len(full), MOST_POINTS_A_BATCH)
    if not parts:  # so many batches that nearly all lie within one cell
        return full
    grid = full[:-1, None] + np.diff(full)[:, None] * np.arange(parts) // parts
    stride = -(-len(edges) // (len(full) * MOST_POINTS_A_BATCH))
    points = np.unique(np.concatenate([grid.ravel(), edges[::stride], edges[-1:]]))

    # Piece i is the rows between points i and i + 1.
    first_cell = np.searchsorted(edges, points[:-1], side="right") - 1
    last_cell = np.searchsorted(edges, points[1:]) - 1
    widths = np.maximum(np.maximum.reduceat(cells.widths, first_cell), cells.widths[last_cell])
    earliest = np.searchsorted(points, points[1:] - capacity[last_cell])
    price = round(BATCH_PRICE * max_tokens * widths.shape[1])
    # A batch of whole cells would be the same in every epoch.
    recurrence = np.isin(points, edges) * round(RECURRENCE_PRICE * price)
    cost = np.zeros(len(points), np.int64)
    previous = [0] * len(points)
    for some in range(1, len(points), POINTS_AT_ONCE):
        ends = np.arange(some, min(some + POINTS_AT_ONCE, len(points)))
        firsts = earliest[ends - 1]
        starts = np.arange(start := int(firsts.min()), ends[-1])
        prices = price + _cells_of_batches(points, widths, starts, ends)
        prices += np.minimum.outer(recurrence[ends], recurrence[starts])
        for end, first, own in zip(ends.tolist(), firsts.tolist(), prices, strict=True):
            costs = cost[first:end] + own[first - start : end - start]
            best = costs.argmin()
            cost[end], previous[end] = costs[best], first + best
    path = [len(points) - 1]
    while path[-1]:
        path.append(previous[path[-1]])
    return points[path[::-1]]


def _cells_of_batches(
    points: np.ndarray, widths: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """(ends, starts): the size of a batch of the rows between these points, padding included."""
    is_within = starts[::-1] < ends[:, None]
    width = sum(
        np.maximum.accumulate(is_within * side[starts[::-1]], axis=1)[:, ::-1] for side in widths.T
    )
    return (points[ends, None] - points[starts]) * width


def split_for_workers(cuts: np.ndarray, world: int, steps: int = 0) -> np.ndarray:
    """Halve the largest batches until all workers have as many, and at least `steps`.

    It ends sooner if none has two rows.
    """
    missing = max(-(len(cuts) - 1) % world, steps * world - (len(cuts) - 1))
    sizes = np.diff(cuts)
    largest = np.argsort(sizes, kind="stable")[len(sizes) - min(missing, len(sizes)) :]
    heap = sorted((-int(sizes[batch]), int(cuts[batch])) for batch in largest)
    added: list[int] = []
    while len(added) < missing and heap[0][0] < -1:
        negative_size, start = heapq.heappop(heap)
        half = -negative_size // 2
        added.append(start + half)
        heapq.heappush(heap, (-half, start))
        heapq.heappush(heap, (negative_size + half, start + half))
    return np.sort(np.concatenate([cuts, np.array(added, cuts.dtype)]))
