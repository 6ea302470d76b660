"""Lengths -> plan -> rows of each step -> padded arrays, in NumPy alone."""

from mtprep.batching.arrays import Grid
from mtprep.batching.options import PlanOptions
from mtprep.batching.packing import packed_masks
from mtprep.batching.passes import Batches
from mtprep.batching.plan import Plan, Step
from mtprep.batching.planner import plan_batches

__all__ = ["Batches", "Grid", "Plan", "PlanOptions", "Step", "packed_masks", "plan_batches"]
