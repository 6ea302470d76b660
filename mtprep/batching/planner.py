"""From lengths and options to a plan."""

from collections.abc import Sequence

import numpy as np

from mtprep.batching.buckets import bucket_rows
from mtprep.batching.cuts import cheapest_cuts, even_cuts, full_cuts, split_for_workers
from mtprep.batching.histogram import bounds, histogram, sorted_rows
from mtprep.batching.options import PlanOptions
from mtprep.batching.packing import packed
from mtprep.batching.plan import Plan, Seating, generator
from mtprep.batching.shapes import grouped_in_shapes, mixed_in_shapes
from mtprep.errors import Error


def plan_batches(lengths: Sequence[np.ndarray], options: PlanOptions, split: str = "train") -> Plan:
    """Plan batches for rows of these lengths: an array a side, one or two, markers included.

    >>> plan_batches([np.array([3, 3, 8]), np.array([4, 4, 7])], PlanOptions(max_tokens=8))
    Plan(pairs=3, steps=2, shapes=2, padding=0.0%)
    """
    options = options.for_split(split)
    rows = len(lengths[0])
    if not rows:
        raise Error(f"The {split} split has no pairs to make batches of.")
    multiples = np.broadcast_to(options.pad_to_multiple, len(lengths)).tolist()
    widths = tuple(map(_rounded_up, lengths, multiples))
    longest = max(int(side.max()) for side in widths)
    if split == "train" and options.max_tokens and options.max_tokens < longest:
        raise Error(
            f"max_tokens must be at least {longest:,}, the padded length of the longest training "
            f"pair, not {options.max_tokens:,}. Raise it, or prepare with a lower max_len."
        )
    if options.pack:
        seating = packed([np.maximum(side, 1) for side in lengths], options, split)
    elif options.shapes:
        seat = grouped_in_shapes if options.group_by_length else mixed_in_shapes
        seating = seat(widths, options)
    else:
        seating = (_grouped if options.group_by_length else _mixed)(widths, options)
    if (len(seating.cuts) - 1) % options.world:
        raise Error(
            f"The {rows:,} pairs of the {split} split cannot give each of {options.world} workers "
            "the same number of batches, none of them empty. Use fewer workers or larger batches."
        )
    return Plan(options, seating, widths, sum(int(side.sum(dtype=np.int64)) for side in lengths))


def _rounded_up(lengths: np.ndarray, multiple: int) -> np.ndarray:
    """The width that each row needs, which is never 0, in the smallest type that holds it."""
    widths = np.maximum(lengths, 1).astype(np.min_scalar_type(-int(lengths.max()) - multiple - 1))
    return widths if multiple == 1 else (widths + (multiple - 1)) // multiple * multiple


def _grouped(widths: Sequence[np.ndarray], options: PlanOptions) -> Seating:
    """Rows in order of length. Those of equal lengths are tied."""
    cells = histogram(widths)
    if options.max_tokens:
        cuts = cheapest_cuts(cells, options.max_tokens)
    else:
        cuts = even_cuts(len(cells.cell_of), options.batch_size or 1)
    members = sorted_rows(cells.cell_of)
    return Seating(members, bounds(cells.counts), split_for_workers(cuts, options.world))


def _mixed(widths: Sequence[np.ndarray], options: PlanOptions) -> Seating:
    """Rows in file order or at random.

    Under a token budget, a fresh shuffle would need a different number of batches each epoch.
    So one shuffle sets out the seats, and rows that allow the same batch size are tied.
    """
    rows = len(widths[0])
    if not options.max_tokens:
        cuts = split_for_workers(even_cuts(rows, options.batch_size or 1), options.world)
        return Seating(np.arange(rows, dtype=np.min_scalar_type(-rows)), np.array([0, rows]), cuts)
    capacity = bucket_rows(np.maximum.reduce(widths), options.max_tokens)
    cells = histogram([capacity])
    members = sorted_rows(cells.cell_of)
    places = generator(options.seed).permutation(rows) if options.shuffle else np.argsort(members)
    cuts = split_for_workers(full_cuts(capacity[members[places]]), options.world)
    return Seating(members, bounds(cells.counts), cuts, places.astype(members.dtype))
