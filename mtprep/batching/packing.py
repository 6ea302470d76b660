"""Several pairs on a line, and the masks that keep them apart."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mtprep.batching.cuts import even_cuts, split_for_workers
from mtprep.batching.histogram import Histogram, histogram, sorted_rows
from mtprep.batching.options import PlanOptions
from mtprep.batching.plan import Seating
from mtprep.errors import Error
from mtprep.ragged import bounds

USUAL_WIDTH = 128


def packed_masks(features: Mapping[str, Any]) -> tuple[Any, Any, Any]:
    """The encoder, decoder and cross attention masks of a packed batch's features.

    Each is boolean, `[rows, queries, keys]`, and true where attention is allowed: within a pair
    and, in the decoder, not ahead. Padding may attend anywhere, so no softmax is over nothing.
    Arrays of NumPy, TensorFlow or PyTorch give masks of the same kind.
    """
    if not isinstance(features, Mapping) or "src_segments" not in features:
        raise Error("packed_masks takes the first item of a batch made with pack=True, a dict.")
    src, tgt, position = (features[k] for k in ("src_segments", "tgt_segments", "tgt_positions"))

    def within(queries: Any, keys: Any) -> Any:
        return (queries[:, :, None] == keys[:, None, :]) | (queries[:, :, None] == 0)

    not_ahead = position[:, :, None] >= position[:, None, :]
    return within(src, src), within(tgt, tgt) & not_ahead, within(tgt, src)


def packed(widths: Sequence[np.ndarray], options: PlanOptions, split: str) -> Seating:
    """Lines of one width, filled on both sides. Rows of equal lengths are tied."""
    cells = histogram(widths)
    width = _line_width(int(cells.widths.max()), options, split)
    height = options.batch_size or max((options.max_tokens or 1) // width, 1)
    members = sorted_rows(cells.cell_of)
    if options.group_by_length or options.shuffle:
        patterns = list(_patterns(cells, width))
        kind = cells.cell_of.dtype
        seats = np.concatenate([np.tile(np.array(line, kind), times) for line, times in patterns])
        lines = bounds(np.repeat([len(line) for line, _ in patterns], [n for _, n in patterns]))
    else:
        seats, lines = cells.cell_of, _lines_in_order(widths, width)
    places = np.empty_like(members)
    places[sorted_rows(seats)] = np.arange(len(seats), dtype=members.dtype)
    needed = -(-(len(lines) - 1) // (height * options.world)) * options.world
    if len(lines) - 1 < needed:  # too few lines for every worker to have one
        lines = split_for_workers(lines, needed)
    cuts = split_for_workers(even_cuts(len(lines) - 1, height), options.world)
    shapes = np.tile([height, *[width] * len(widths)], (len(cuts) - 1, 1))
    return Seating(members, bounds(cells.counts), cuts, places, shapes, lines)


def _line_width(longest: int, options: PlanOptions, split: str) -> int:
    multiple = int(np.lcm.reduce(np.atleast_1d(options.pad_to_multiple)))
    room = options.max_tokens or np.inf
    if options.pack is True:
        wanted = max(int(min(USUAL_WIDTH, room)) // multiple * multiple, longest)
    elif split == "train" and options.pack < longest:
        raise Error(
            f"pack must be at least {longest:,}, the length of the longest training pair, "
            f"not {options.pack:,}."
        )
    else:
        wanted = max(options.pack, longest)
    width = -(-wanted // multiple) * multiple
    if width > max(room, -(-longest // multiple) * multiple * (split != "train")):
        raise Error(f"max_tokens must be at least the packed width, {width:,}, not {room:,}.")
    return width


def _patterns(cells: Histogram, width: int) -> Iterator[tuple[list[int], int]]:
    """Lines as lists of cells, each with how often it is used.

    A line starts with the longest row left. It goes on with long rows that leave about as much
    room on one side as on the other, so that the short ones remain to fill the last gaps.
    """
    src, tgt = cells.widths[:, 0], cells.widths[:, -1]
    longer = np.maximum(src, tgt)
    left = cells.counts.copy()
    ranked: dict[tuple[int, int], list[int]] = {}  # room -> the cells that fit it, best last

    def best_for(room: tuple[int, int]) -> int | None:
        while True:
            choices = ranked.setdefault(room, [])
            while choices and not left[choices[-1]]:
                choices.pop()
            if choices:
                return choices[-1]
            end = np.searchsorted(longer, max(room), side="right")
            fitting = np.flatnonzero(
                (src[:end] <= room[0]) & (tgt[:end] <= room[1]) & (left[:end] > 0)
            )
            if not len(fitting):
                return None
            spare_src, spare_tgt = room[0] - src[fitting], room[1] - tgt[fitting]
            loss = spare_src + spare_tgt + 3 * abs(spare_src - spare_tgt)
            choices += fitting[np.argsort(loss, kind="stable")[:32][::-1]].tolist()

    for first in range(len(left) - 1, -1, -1):
        while left[first]:
            line, room = [], (width, width)
            cell: int | None = first
            while cell is not None:
                line.append(cell)
                left[cell] -= 1
                room = (room[0] - int(src[cell]), room[1] - int(tgt[cell]))
                cell = best_for(room)
            again = min(int(left[cell]) // line.count(cell) for cell in set(line))
            for cell in line:
                left[cell] -= again
            yield line, 1 + again


def _lines_in_order(widths: Sequence[np.ndarray], width: int) -> np.ndarray:
    totals = [bounds(side) for side in widths]
    reach = np.min([np.searchsorted(t, t + width, side="right") - 1 for t in totals], axis=0)
    lines = [0]
    while lines[-1] < len(widths[0]):
        lines.append(int(reach[lines[-1]]))
    return np.array(lines)
