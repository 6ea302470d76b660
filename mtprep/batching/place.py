"""A run's place, as a trainer saves it in a checkpoint and sets it for each epoch."""

from dataclasses import dataclass, replace

from mtprep.batching.cursor import Cursor
from mtprep.errors import Error


@dataclass(frozen=True)
class Resumption:
    """Where a run was told to go on, by `start_step` or by a saved state."""

    cursor: Cursor
    ended_epoch: bool = False  # the state is from the end of the epoch before that place

    def cursor_for(self, epoch: int) -> tuple[Cursor, int]:
        """For the trainer's first epoch, and by how many epochs the run is ahead of its count.

        A trainer that counts from an earlier epoch must not take the run back there.
        """
        steps = self.cursor.epoch_steps
        due = self.cursor.next_step // steps
        if epoch > due:
            return start_of(epoch, steps), 0
        if self.ended_epoch and epoch == due - 1:
            return replace(start_of(epoch, steps), done=steps), 0
        return within_epoch(self.cursor.next_step, steps), due - epoch


def start_of(epoch: int, steps: int) -> Cursor:
    return Cursor(steps, epoch * steps)


def within_epoch(step: int, steps: int) -> Cursor:
    """For a pass from this step to its epoch's end."""
    epoch, done = divmod(step, steps)
    return replace(start_of(epoch, steps), done=done)


def round_epoch(epoch: int, start_step: int, steps: int) -> Cursor:
    """For a run of nothing but this epoch: a pass turns back at its end, for the steps before."""
    return Cursor(steps, epoch * steps + start_step % steps, longest=1)


def rest_of_epoch(epoch: int, start_step: int, steps: int) -> range:
    """Its steps from `start_step`, which may count from the epoch's start or from the run's."""
    own = range(epoch * steps, (epoch + 1) * steps)
    if start_step >= steps and start_step not in own:
        raise Error(
            f"This stream has the steps {own[0]:,} to {own[-1]:,}, so it cannot start at "
            f"{start_step:,}."
        )
    return own[start_step % steps :]
