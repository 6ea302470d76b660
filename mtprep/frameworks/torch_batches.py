"""Planned batches as a PyTorch `IterableDataset`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from mtprep.batching import Batches
from mtprep.errors import require

if TYPE_CHECKING:
    import torch
else:
    torch = require("torch", "torch")

MOST_WORKERS = 1024


class TorchBatches(torch.utils.data.IterableDataset):
    """The same batches and passes as tensors, alone or in `DataLoader(..., batch_size=None)`."""

    def __init__(self, batches: Batches):
        self.batches = batches
        self.plan = batches.plan
        # A loader's workers are copies that end with the pass, so they count passes in shared
        # memory. Each has cells of its own: a quick one must not move a slow one to the next pass.
        self._passes = torch.zeros(MOST_WORKERS, dtype=torch.int64).share_memory_()

    def __len__(self) -> int:
        return len(self.batches)

    def __iter__(self) -> Iterator[Any]:
        info = torch.utils.data.get_worker_info()
        worker, workers = (info.id, min(info.num_workers, len(self))) if info else (0, 1)
        number = int(self._passes.min())
        steps = self.batches.steps_of_pass(number)[worker::workers]
        for count, batch in enumerate(self.batches.at(steps), 1):
            if count == len(steps):
                self._passes[worker::workers].clamp_(min=number + 1)
            yield _tensors(batch)


def _tensors(batch: Any) -> Any:
    if isinstance(batch, dict):
        return {name: _tensors(value) for name, value in batch.items()}
    return tuple(map(_tensors, batch)) if isinstance(batch, tuple) else torch.from_numpy(batch)
