"""Batches to loop over, epoch after epoch."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, fields, replace
from functools import partial
from itertools import accumulate, groupby, tee
from typing import Any, NamedTuple

import numpy as np

from mtprep.batching.cursor import Cursor
from mtprep.batching.place import Resumption, round_epoch, start_of, within_epoch
from mtprep.batching.planning.plan import Plan, Step
from mtprep.batching.views.view import View
from mtprep.batching.windows import VariedPlan, Window
from mtprep.errors import Error
from mtprep.options.batching import MOST_STEPS
from mtprep.options.checks import whole_number

CHUNK_CELLS = 1 << 19  # built in one go: enough to hide the cost of a call, and within the cache
LOOK = 2  # the most batches of a pass that is only a look at the data

# From some steps and the rows of their seats to a batch a step: tuples and dicts of arrays. It must
# be picklable, for a `DataLoader` with workers.
Arrange = Callable[[Sequence[Step], Any], list[Any]]


class Phase(NamedTuple):
    """A stage of a curriculum, planned."""

    plan: Plan | VariedPlan
    view: View[Any]
    steps: int | None = None  # the last has no end

    def windows_at(self, steps: Iterator[int]) -> Iterable[tuple[Window, Iterator[int]]]:
        """Pairs that do not vary are all in one window."""
        if isinstance(self.plan, VariedPlan):
            return self.plan.windows_at(steps)
        return [(Window(self.plan, self.view), steps)]


class Batches:
    """Batches of NumPy arrays to loop over, with a `len()` and a `plan`.

    If they are shuffled, each pass goes on where the last one ended. Under a curriculum, `plans`
    has each stage's plan, and `plan` and `len()` are those of the last.
    """

    def __init__(
        self,
        phases: Sequence[Phase],
        arrange: Arrange,
        start_step: int = 0,
        epoch: int | None = None,
    ):
        self._phases, self._arrange = phases, arrange
        self.plans = [phase.plan for phase in phases]
        self.plan = plan = self.plans[-1]
        self._starts = [0, *accumulate(phase.steps or 0 for phase in phases[:-1])]
        # A stage's epochs count on from the last one's, so that no stage repeats another's order.
        begun = (-(-(phase.steps or 0) // phase.plan.steps) for phase in phases[:-1])
        self._first_epochs = [0, *accumulate(begun)]
        self.pinned = epoch is not None
        self.cursor = Cursor(plan.steps, start_step)
        if epoch is not None:
            epoch = whole_number("epoch", epoch, 0, MOST_STEPS // plan.steps)
            self.cursor = round_epoch(epoch, start_step, plan.steps)
        self.resumption = Resumption(self.cursor) if start_step else None
        self._epochs_ahead = 0  # of those that `set_epoch` is given
        self._latest: Cursor | None = None  # the pass under way, with what it has done

    def __len__(self) -> int:
        return self.plan.steps

    def __repr__(self) -> str:
        return f"Batches({self.plan})"

    def __iter__(self) -> Iterator[Any]:
        return (batch for _, batch in self.next_pass())

    def next_pass(self, look: int = LOOK) -> Iterator[tuple[int, Any]]:
        """Each batch of a pass with its step. A pass of up to `look` batches is a look."""
        start = self.cursor
        if start.done == len(self):
            self.cursor = self.cursor_after(start, 0)
        steps, to_build = tee(start.steps())
        for taken, numbered in enumerate(zip(steps, self.at(to_build), strict=True), 1):
            # Nothing tells us that a pass was left, so any batch may be its last.
            self.cursor = self.cursor_after(start, taken, look)
            self._latest = replace(start, done=start.done + taken)
            yield numbered

    def set_epoch(self, epoch: int) -> None:
        """Make the next pass this epoch, from 0, or its rest if a resumed run is within it."""
        epoch = whole_number("epoch", epoch, 0, MOST_STEPS // len(self))
        if self.pinned:  # `epoch` has said which, for every pass
            return
        if self.resumption and self.cursor.next_step == self.resumption.cursor.next_step:
            self.cursor, self._epochs_ahead = self.resumption.cursor_for(epoch)
        else:
            self.cursor, self.resumption = start_of(epoch + self._epochs_ahead, len(self)), None
        self._latest = None

    def go_on_after(self, steps: int) -> None:
        """Make the next pass the rest of the epoch that a run is in after so many steps."""
        if not self.pinned:
            self.cursor, self.resumption, self._latest = within_epoch(steps, len(self)), None, None

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch that was taken. It is the same for all ranks."""
        return {"batches": self.description, **asdict(self._latest or self.cursor)}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Go on from a `state_dict`: the next pass is the rest of the one that it was taken in."""
        names = [field.name for field in fields(Cursor)]
        if not isinstance(state, Mapping) or not {"batches", *names} <= state.keys():
            raise Error("load_state_dict takes what the batches' state_dict() gave.")
        if state["batches"] != self.description:
            raise Error(
                f"This state is of {state['batches']}, but here are {self.description}. Its "
                "place means nothing in them. Use the same corpus, options and number of workers."
            )
        saved = Cursor(*(int(state[name]) for name in names))
        ended = saved.done == len(self)
        self.cursor = self.cursor_after(saved, 0) if ended else saved
        self.resumption = Resumption(self.cursor, ended and not self.cursor.step % len(self))
        self._latest = saved

    @property
    def description(self) -> str:
        """What must be the same for a step to mean the same."""
        steps = " and ".join(f"{plan.steps:,}" for plan in self.plans)
        return f"{self.plan.pairs:,} pairs in {steps} steps ({self.plan.options.for_order})"

    def cursor_after(self, start: Cursor, taken: int, look: int = LOOK) -> Cursor:
        """Where the next pass starts, if the one from `start` ends after this many batches."""
        is_whole = start.done + taken == len(self)
        if self.pinned:
            return replace(start, done=0) if is_whole else start
        if is_whole:
            return start.after_whole_pass()
        if not self.plan.options.shuffle:  # a part of valid must be the same part each time
            return start
        if taken > look:
            return start.after_short_pass(taken)
        return start.after_look(taken, most_uncounted=look + 1)  # one batch, then Keras's look

    def at(self, steps: Iterable[int], each: Callable[..., Iterator[Any]] = map) -> Iterator[Any]:
        """The batches at these steps. Asking for them is no pass. `each` may work in parallel."""
        for after, run in groupby(steps, partial(bisect_right, self._starts)):
            phase = self._phases[after - 1]
            shift = self._first_epochs[after - 1] * phase.plan.steps - self._starts[after - 1]
            for window, own in phase.windows_at(step + shift for step in run):
                for built in each(partial(self._built, window.view), _chunks(window.plan.at(own))):
                    yield from built

    def _built(self, view: View[Any], steps: Sequence[Step]) -> list[Any]:
        seats = np.concatenate([step.rows for step in steps], dtype=np.int64)
        epochs = np.repeat([step.epoch for step in steps], [len(step.rows) for step in steps])
        return self._arrange(steps, view.gather(seats, epochs))


def _chunks(steps: Iterable[Step]) -> Iterator[list[Step]]:
    chunk: list[Step] = []
    cells = 0
    for step in steps:
        chunk.append(step)
        cells += step.shape[0] * sum(step.shape[1:])
        if cells >= CHUNK_CELLS:
            yield chunk
            chunk, cells = [], 0
    if chunk:
        yield chunk
