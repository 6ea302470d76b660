"""Batches to loop over, epoch after epoch."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mtprep.batching.options import whole_number
from mtprep.batching.plan import Plan, Step

CHUNK_CELLS = 1 << 19  # built in one go: enough to hide the cost of a call, and within the cache


class Batches:
    """NumPy batches with a `len()`. Each pass over them goes on where the last whole one ended.

    `build` turns a list of steps into a list of batches: tuples and dicts of arrays, nested at
    will. It must be picklable for a `DataLoader` with workers.
    """

    def __init__(
        self,
        plan: Plan,
        build: Callable[[Sequence[Step]], list[Any]],
        start_step: int = 0,
        epoch: int | None = None,
    ):
        self.plan = plan
        self.build = build
        self.start_step = whole_number("start_step", start_step, 0)
        self.epoch = None if epoch is None else whole_number("epoch", epoch, 0)
        self.passes = 0  # that have handed out their last batch

    def __len__(self) -> int:
        return self.plan.steps

    def __repr__(self) -> str:
        return f"Batches({self.plan})"

    def __iter__(self) -> Iterator[Any]:
        number = self.passes
        for count, batch in enumerate(self.at(self.steps_of_pass(number)), 1):
            # Keras takes len() batches and never asks for more, so this cannot follow the loop.
            if count == len(self):
                self.passes = max(self.passes, number + 1)
            yield batch

    def steps_of_pass(self, number: int) -> range:
        first = self.start_step + len(self) * (number if self.epoch is None else self.epoch)
        return range(first, first + len(self))

    def at(self, steps: range) -> Iterator[Any]:
        """The batches at these steps. Asking for them is no pass."""
        chunk: list[Step] = []
        cells = 0
        for step in self.plan.at(steps):
            chunk.append(step)
            cells += step.shape[0] * sum(step.shape[1:])
            if cells >= CHUNK_CELLS:
                yield from self.build(chunk)
                chunk, cells = [], 0
        if chunk:
            yield from self.build(chunk)
