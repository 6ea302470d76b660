"""The padding, steps and shapes of an epoch under each way of batching."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from mtprep.batching import Plan, PlanOptions, plan_batches
from mtprep.batching.buckets import bucket_rows, bucket_widths
from mtprep.batching.histogram import sorted_rows
from mtprep.batching.options import ACCELERATOR_SHAPES, BUCKETS, DEFAULT_MAX_TOKENS
from mtprep.batching.plan import Seating
from mtprep.ragged import bounds

Forecast = Callable[[], dict[str, Any]]


def forecasts(
    lengths: Sequence[np.ndarray], max_tokens: int | None, batch_size: int
) -> list[Forecast]:
    """A task for each row of the forecast, given the cells that each pair takes on each side."""
    if max_tokens is None:
        max_tokens = max(DEFAULT_MAX_TOKENS, *(int(side.max()) for side in lengths))
    budget = {"max_tokens": max_tokens}
    planned = partial(partial, _planned, lengths)
    return [
        planned("padded_batch", {"batch_size": batch_size, "group_by_length": False}),
        partial(_bucketed, lengths, max_tokens),
        planned("planned", budget),
        planned("fixed_shapes", {**budget, "shapes": ACCELERATOR_SHAPES}),
        planned("packed", {**budget, "pack": True}),
    ]


def _planned(lengths: Sequence[np.ndarray], name: str, options: dict[str, Any]) -> dict[str, Any]:
    plan = plan_batches(lengths, PlanOptions(**options))
    return {"name": name, "options": options, **_figures(plan)}


def _bucketed(lengths: Sequence[np.ndarray], max_tokens: int) -> dict[str, Any]:
    """`bucket_by_sequence_length` on shuffled pairs, with the boundaries that suit them best."""
    options = PlanOptions(max_tokens=max_tokens).for_split("train")
    longer = np.maximum.reduce(lengths)
    widths = bucket_widths(longer, BUCKETS)
    rows = bucket_rows(widths, max_tokens).tolist()
    bucket_of = np.searchsorted(widths, np.arange(widths[-1] + 1)).astype(np.uint8)[longer]
    edges = bounds(np.bincount(bucket_of))
    cuts = np.concatenate([*map(np.arange, edges[:-1], edges[1:], rows), edges[-1:]])
    seating = Seating(sorted_rows(bucket_of), edges, cuts)  # a bucket's rows are one tie
    tokens = sum(int(side.sum(dtype=np.int64)) for side in lengths)
    return {
        "name": "buckets",
        "options": {
            "bucket_boundaries": [width + 1 for width in widths[:-1]],
            "bucket_batch_sizes": rows,
        },
        **_figures(Plan(options, seating, tuple(lengths), tokens)),
    }


def _figures(plan: Plan) -> dict[str, Any]:
    return {
        "steps": plan.steps,
        "shapes": len(plan.shapes),
        "cells": plan.cells,
        "padding": plan.padding,
    }
