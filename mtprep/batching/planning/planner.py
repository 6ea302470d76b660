"""From lengths and options to a plan."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mtprep.arrays.ragged import bounds
from mtprep.batching.planning.buckets import bucket_rows
from mtprep.batching.planning.cuts import (
    cheapest_cuts,
    even_cuts,
    fewest_cuts,
    full_cuts,
    split_for_workers,
)
from mtprep.batching.planning.histogram import Histogram, histogram, sorted_rows
from mtprep.batching.planning.packing import line_width, packed
from mtprep.batching.planning.plan import Plan, Seating, generator
from mtprep.batching.planning.shapes import grouped_in_shapes, mixed_in_shapes, shapes_for
from mtprep.errors import Error
from mtprep.options.batching import DEFAULT_MAX_TOKENS, MOST_CELLS, PlanOptions, refuse_huge

MOST_TRIED = 32  # widths, where there is no filler
MOST_RECURRING = 0.05  # the share of batches that may be expected to be as in the last epoch


def plan_batches(
    lengths: Sequence[np.ndarray],
    options: PlanOptions,
    split: str = "train",
    shared_shapes: np.ndarray | None = None,
    steps: int = 0,
) -> Plan:
    """Plan batches for rows of these lengths: an array a side, one or two, markers included.

    With `steps`, it has exactly so many if the rows fit into them.

    >>> plan_batches([np.array([3, 3, 8]), np.array([4, 4, 7])], PlanOptions(max_tokens=8))
    Plan(pairs=3, steps=2, shapes=2, padding=0.0%)
    """
    options = options.for_split(split)
    rows = len(lengths[0])
    if not rows:
        raise Error(f"The {split} split has no pairs to make batches of.")
    widths = _widths(lengths, options)
    if split == "train":
        refuse_small_budget(lengths, options)
    if options.pack:
        seating = packed([np.maximum(side, 1) for side in lengths], options, split, steps)
    elif options.shapes:
        seat = grouped_in_shapes if options.group_by_length else mixed_in_shapes
        seating = seat(widths, options, shared_shapes, steps)
    else:
        seating = (_grouped if options.group_by_length else _mixed)(widths, options, steps)
    if (len(seating.cuts) - 1) % options.world:
        raise Error(
            f"These {rows:,} rows cannot give each of {options.world} workers the same number of "
            "batches, none of them empty. Use fewer workers or larger batches."
        )
    refuse_huge(*_padded_size(seating, widths))
    return Plan(options, seating, widths, sum(int(side.sum(dtype=np.int64)) for side in lengths))


def plan_stages(
    stages: Sequence[Sequence[np.ndarray]], options: PlanOptions, split: str = "train"
) -> list[Plan]:
    """A plan for each stage's lengths. Together they keep to `shapes`, or to one packed width."""
    options, shared = options.for_split(split), None
    if stages[1:]:
        options, shared = agreed(stages, options, split)
    return [plan_batches(lengths, options, split, shared) for lengths in stages]


def agreed(
    groups: Sequence[Sequence[np.ndarray]], options: PlanOptions, split: str
) -> tuple[PlanOptions, np.ndarray | None]:
    """The options with one packed width, or else any shapes, for the plans of all these rows."""
    if options.pack:
        longest = max(int(side.max()) for lengths in groups for side in lengths)
        return replace(options, pack=line_width(longest, len(groups[0]), options, split)), None
    if options.shapes:
        widths = _widths([*map(np.concatenate, zip(*groups, strict=True))], options)
        return options, shapes_for(widths, options)
    return options, None


def refuse_small_budget(lengths: Sequence[np.ndarray], options: PlanOptions) -> None:
    widths = _widths([side.max(keepdims=True) for side in lengths], options)
    if options.max_tokens and options.max_tokens < (longest := int(np.max(widths))):
        raise Error(
            f"max_tokens must be at least {longest:,}, the padded length of the longest training "
            f"pair, not {options.max_tokens:,}. It is the size of a whole batch, usually "
            f"{DEFAULT_MAX_TOKENS}. The limit for one sentence is max_len."
        )


def _widths(lengths: Sequence[np.ndarray], options: PlanOptions) -> tuple[np.ndarray, ...]:
    if np.size(options.pad_to_multiple) not in (1, len(lengths)):
        raise Error(f"pad_to_multiple must be one number, not {options.pad_to_multiple!r}.")
    multiples = np.broadcast_to(options.pad_to_multiple, len(lengths)).tolist()
    return tuple(map(_rounded_up, lengths, multiples))


def _padded_size(seating: Seating, widths: Sequence[np.ndarray]) -> tuple[int, int]:
    """The rows of the highest batch, and a width that it has at least."""
    if seating.shapes is None:
        return int(np.diff(seating.cuts).max()), max(int(side.min()) for side in widths)
    rows, *sides = seating.shapes[seating.shapes[:, 0].argmax()].tolist()
    return rows, max(sides)


def without_filler(lengths: Sequence[np.ndarray], options: PlanOptions, split: str) -> Plan:
    """At most `shapes` shapes with no filler row: a short batch is then a shape of its own."""
    allowed = options.shapes or 1
    for count in range(min(allowed, MOST_TRIED), 0, -1):
        plan = plan_batches(lengths, replace(options, shapes=count), split)
        assert plan.seating.shapes is not None
        shapes = np.column_stack([np.diff(plan.seating.cuts), plan.seating.shapes[:, 1:]])
        plan = replace(plan, seating=replace(plan.seating, shapes=shapes))
        if len(plan.shapes) <= allowed:
            return plan
    raise Error(
        f"These rows need shapes={len(plan.shapes)} at least, since a short batch is a shape of "
        "its own. For one shape, give pad_to and drop_remainder=True in place of shapes."
    )


def _rounded_up(lengths: np.ndarray, multiple: int) -> np.ndarray:
    """The width that each row needs, which is never 0, in the smallest type that holds it."""
    widths = np.maximum(lengths, 1).astype(np.min_scalar_type(-int(lengths.max()) - multiple - 1))
    return widths if multiple == 1 else (widths + (multiple - 1)) // multiple * multiple


def _grouped(widths: Sequence[np.ndarray], options: PlanOptions, steps: int) -> Seating:
    """Rows in order of length. Those of equal lengths are tied."""
    cells = histogram(widths)
    if options.max_tokens:
        cuts = cheapest_cuts(cells, options.max_tokens)
        if 0 < steps * options.world < len(cuts) - 1:
            cuts = fewest_cuts(cells, options.max_tokens)
        cuts = split_for_workers(cuts, options.world, steps)
    else:
        cuts = even_cuts(len(cells.cell_of), options.batch_size or 1, options.world, steps)
    return Seating(sorted_rows(cells.cell_of), _ties(cells, cuts, options), cuts)


def _ties(cells: Histogram, cuts: np.ndarray, options: PlanOptions) -> np.ndarray:
    """The bounds of the cells, less those near cuts if batches would recur too often.

    That happens in a small corpus, where few rows have equal lengths. Under a token budget,
    cells merge only where the earlier batch can afford the longer rows.
    """
    ties = edges = bounds(cells.counts)
    longer = cells.widths.max(axis=1)
    after = np.searchsorted(cuts, edges).clip(1, len(cuts) - 1)
    for reach in (1, 2, 4, 8):
        # The chance that a cut splits its tie as it did last epoch: 1 in (size choose left).
        tie = np.searchsorted(ties, cuts[:-1], side="right") - 1
        size, left = np.diff(ties)[tie], cuts[:-1] - ties[tie]
        same = np.append(np.float_power(size, -np.minimum(left, size - left)), 1)
        if (same[:-1] * same[1:]).mean() <= MOST_RECURRING:
            break
        merged = np.minimum(edges - cuts[after - 1], cuts[after] - edges) < reach
        merged[[0, -1]] = False
        ties = edges[~merged]
        if options.max_tokens:
            # Each tie's longest row may land in any batch that the tie reaches into.
            ends = ties[np.searchsorted(ties, cuts[1:])]
            over = np.diff(cuts) * longer[np.searchsorted(edges, ends) - 1] > options.max_tokens
            # For a batch that would overflow, part the tie where its own longest length ends.
            own = longer[np.searchsorted(edges, cuts[1:][over]) - 1]
            ties = np.union1d(ties, edges[np.searchsorted(longer, own, side="right")])
    return ties


def _mixed(widths: Sequence[np.ndarray], options: PlanOptions, steps: int) -> Seating:
    """Rows in file order or at random.

    Under a token budget, a fresh shuffle would need a different number of batches each epoch.
    So one shuffle sets out the seats, and rows that allow the same batch size are tied.
    """
    rows = len(widths[0])
    if not options.max_tokens:
        cuts = even_cuts(rows, options.batch_size or 1, options.world, steps)
        return Seating(np.arange(rows, dtype=np.min_scalar_type(-rows)), np.array([0, rows]), cuts)
    capacity = bucket_rows(np.maximum.reduce(widths), options.max_tokens).clip(max=MOST_CELLS)
    cells = histogram([capacity])
    members = sorted_rows(cells.cell_of)
    places = generator(options.seed).permutation(rows) if options.shuffle else np.argsort(members)
    cuts = split_for_workers(full_cuts(capacity[members[places]]), options.world, steps)
    return Seating(members, bounds(cells.counts), cuts, places.astype(members.dtype))
