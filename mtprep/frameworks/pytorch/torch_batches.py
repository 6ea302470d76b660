"""Planned batches as a PyTorch `IterableDataset`."""

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, replace
from itertools import islice
from typing import TYPE_CHECKING, Any

from mtprep.batching.batches import Batches
from mtprep.batching.cursor import Cursor
from mtprep.errors import Error, require
from mtprep.frameworks.pytorch.callers import (
    LIGHTNING,
    callers,
    check_callers,
    check_shard,
    reads_ahead,
    trained_by_lightning,
)
from mtprep.options.batching import BatchOptions, LayoutName

if TYPE_CHECKING:
    import torch
else:
    torch = require("torch", "torch")

MOST_WORKERS = 1024
PREFETCH = 2  # batches that a DataLoader asks of each worker in advance, unless told otherwise


class TorchBatches(torch.utils.data.IterableDataset):
    """The same batches and passes as tensors, alone or in `DataLoader(..., batch_size=None)`.

    A loader's workers are copies, often made for one pass, so the cursor is in shared memory.
    Worker 0 alone moves it. It also notes where its pass began, for workers that start later.
    """

    def __init__(
        self,
        batches: Batches,
        options: BatchOptions,
        has_shard: bool,
        model_layout: LayoutName = "hf",
        remake: Callable[[BatchOptions], Batches] | None = None,
    ):
        """A trainer can `remake` them with its own shard, and in the `model_layout`."""
        self.batches, self.plan, self.options = batches, batches.plan, options
        self.has_shard, self.model_layout, self.remake = has_shard, model_layout, remake
        self._is_read_ahead = _shared([0])  # then nothing here knows which batch was taken last
        self._cursor = _shared(astuple(batches.cursor))
        self._noted_start = _shared(astuple(batches.cursor))
        self._noted_pass = _shared([0, 0])  # its number, and the seed of its loader
        self._joined = _shared([0] * MOST_WORKERS)  # the number of each worker's latest pass

    def __len__(self) -> int:
        return len(self.batches)

    def __copy__(self) -> "TorchBatches":
        """A copy goes on from the same place, by itself."""
        batches = copy.copy(self.batches)
        batches.cursor = _read(self._cursor)
        return TorchBatches(batches, self.options, self.has_shard, self.model_layout, self.remake)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"remake": None}  # which would take the whole corpus along

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A worker is sent the shared tensors themselves. Any other copy gets ordinary ones.
        for name, value in state.items():
            setattr(self, name, value.share_memory_() if torch.is_tensor(value) else value)

    def set_epoch(self, epoch: int) -> None:
        """Make the next pass this epoch, from 0, or its rest if a resumed run is within it."""
        trained = None if self.options.start_step else trained_by_lightning(self)
        with self._moving() as batches:
            if trained is not None and trained < epoch * len(self):
                batches.go_on_after(trained)  # it counts an epoch that max_steps ended as whole
            else:
                batches.set_epoch(epoch)

    @property
    def sampler(self) -> "TorchBatches":
        """Lightning calls `set_epoch` on a loader's sampler."""
        return self

    batch_sampler = None  # where there is a sampler, Lightning looks for this too

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch that was taken. It is the same for all ranks."""
        if self._is_read_ahead[0] or torch.utils.data.get_worker_info():
            raise Error(
                "A DataLoader's workers and accelerator.prepare read ahead, so these batches do "
                "not know their place. Loop over the batches themselves, or use start_step."
            )
        return self.batches.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Go on from a `state_dict`: the next pass is the rest of the one that it was taken in."""
        with self._moving() as batches:
            batches.load_state_dict(state)

    @contextmanager
    def _moving(self) -> Iterator[Batches]:
        self.batches.cursor = _read(self._cursor)
        yield self.batches
        _write(self._cursor, self.batches.cursor)
        self._is_read_ahead[0] = 0

    def __iter__(self) -> Iterator[Any]:
        # No generator: a worker must join each pass, even one that ends before its first batch.
        info = torch.utils.data.get_worker_info()
        calling = callers()
        try:
            self._check(calling)
        except Error as error:
            if LIGHTNING not in calling:
                raise
            return _refusing(error)  # from here, it would be hidden behind one of Lightning's
        self._is_read_ahead[0] = info is not None or reads_ahead(calling)
        if info is None:
            return self._alone()
        seed = info.seed - info.id  # the same in all workers, and as a rule new for new ones
        if info.id == 0:
            return self._leading(self._begin(seed), info.num_workers)
        return self._following(self._join(info.id, seed), info.id, info.num_workers)

    def _check(self, calling: dict[str, Any]) -> None:
        group = torch.distributed
        is_joined = group.is_available() and group.is_initialized()
        rank, processes = (group.get_rank(), group.get_world_size()) if is_joined else (0, 1)
        cursor, is_shuffled = _read(self._cursor), bool(self.plan.options.shuffle)
        check_callers(calling, processes, is_at_start=is_shuffled and not cursor.next_step)
        if is_shuffled:
            check_shard(self.options.shard if self.has_shard else None, rank, processes)

    def _begin(self, seed: int) -> Cursor:
        start = _read(self._cursor)
        _write(self._noted_start, start)
        self._noted_pass[1] = seed
        self._noted_pass[0] += 1
        return start

    def _join(self, worker: int, seed: int) -> int:
        """The number of this worker's pass, whether or not worker 0 has begun it."""
        number, noted_seed = self._noted_pass.tolist()
        has_begun = noted_seed == seed and number > self._joined[worker]
        self._joined[worker] = own = number if has_begun else number + 1
        return int(own)

    def _alone(self) -> Iterator[Any]:
        self.batches.cursor = _read(self._cursor)
        for _, batch in self.batches.next_pass():
            _write(self._cursor, self.batches.cursor)
            yield as_tensors(batch)
        _write(self._cursor, self.batches.cursor)  # a pass with nothing left has moved it too

    def _leading(self, start: Cursor, workers: int) -> Iterator[Any]:
        for turn, batch in enumerate(self._share(start, 0, workers), 1):
            _write(self._cursor, self._cursor_after(start, turn, workers))
            yield batch

    def _following(self, number: int, worker: int, workers: int) -> Iterator[Any]:
        cursor = _read(self._cursor)  # read first: until its pass is noted, worker 0 leaves it be
        start = _read(self._noted_start) if self._noted_pass[0] >= number else cursor
        yield from self._share(start, worker, workers)

    def _share(self, start: Cursor, worker: int, workers: int) -> Iterator[Any]:
        return map(as_tensors, self.batches.at(islice(start.steps(), worker, None, workers)))

    def _cursor_after(self, start: Cursor, turns: int, workers: int) -> Cursor:
        """Where the next pass starts, if this one ends once worker 0 has had so many turns.

        How far workers read ahead depends on timing. To go on from there would part the ranks.
        """
        fetched = turns * workers
        if fetched >= (left := len(self) - start.done):
            return self.batches.cursor_after(start, left)
        surely_taken = max(fetched - (PREFETCH + 1) * workers + 1, 1)
        cursor = self.batches.cursor_after(start, surely_taken)
        if cursor.step == start.step:
            return cursor
        return replace(start.in_next_epoch(fetched), looks=cursor.looks)


def _refusing(error: Error) -> Iterator[Any]:
    yield from ()
    raise error


def _shared(numbers: Any) -> Any:
    return torch.tensor(numbers, dtype=torch.int64).share_memory_()


def _read(cell: Any) -> Cursor:
    return Cursor(*cell.tolist())


def _write(cell: Any, cursor: Cursor) -> None:
    cell.numpy()[:] = astuple(cursor)


def as_tensors(batch: Any) -> Any:
    if isinstance(batch, dict):
        return {name: as_tensors(value) for name, value in batch.items()}
    return tuple(map(as_tensors, batch)) if isinstance(batch, tuple) else torch.from_numpy(batch)
