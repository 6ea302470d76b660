"""Planned batches in the form in which a `Trainer` of transformers asks for a data loader."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mtprep.batching.batches import Batches
from mtprep.batching.planning.plan import Plan
from mtprep.console import silenced
from mtprep.errors import Error
from mtprep.frameworks.pytorch.torch_batches import TorchBatches, as_tensors


@dataclass
class Loader:
    """The trainer says which epoch is due, and how many of its batches are done."""

    batches: Batches
    epoch: int = 0
    done: int = 0

    def __len__(self) -> int:
        return len(self.batches) - self.done

    def __iter__(self) -> Iterator[Any]:
        first = self.epoch * len(self.batches)
        return map(as_tensors, self.batches.at(range(first + self.done, first + len(self.batches))))

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    @property
    def dataset(self) -> range:
        """The trainer counts examples by it."""
        return range(self.batches.plan.pairs)


@dataclass
class EvaluationLoader:
    """The processes take batches by turns. One that is a batch short repeats the last."""

    batches: Batches
    plan: Plan
    shard: tuple[int, int]

    def __len__(self) -> int:
        return -(-len(self.batches) // self.shard[1])

    def __iter__(self) -> Iterator[Any]:
        repeated = [len(self.batches) - 1] * (len(self) - len(self._steps))
        return map(as_tensors, self.batches.at([*self._steps, *repeated]))

    @property
    def dataset(self) -> range:
        return range(self.plan.pairs)

    def places(self) -> list[np.ndarray]:
        """For each batch but a repeated one, where its rows are in the file."""
        return [step.rows for step in self.plan.at(self._steps)]

    @property
    def _steps(self) -> range:
        rank, world = self.shard
        return range(rank, len(self.batches), world)


def for_training(given: TorchBatches, shard: tuple[int, int], seed: int | None) -> Loader:
    if given.options.start_step or given.options.epoch is not None:
        raise Error(
            "The trainer keeps the place itself, so leave out start_step and epoch. To resume, "
            "give train() resume_from_checkpoint."
        )
    if seed is not None and given.options.seed not in (0, seed):
        raise Error(f"The batches have seed={given.options.seed}, and data_seed is {seed}.")
    _check_shard(given, shard)
    seed, shuffle = given.options.seed if seed is None else seed, given.options.shuffle is not False
    return Loader(_remade(given, shard=shard, seed=seed, shuffle=shuffle))


def for_evaluation(given: TorchBatches, shard: tuple[int, int]) -> EvaluationLoader:
    """A row for each pair. The order is free, since the results are put back into the file's."""
    _check_shard(given, shard)
    grouped = given.options.group_by_length is not False
    batches = _remade(given, shard=(0, 1), shuffle=False, group_by_length=grouped, pack=False)
    if not isinstance(batches.plan, Plan) or batches.plans[1:]:
        raise Error("These training pairs change from step to step. Evaluate on valid or test.")
    return EvaluationLoader(batches, batches.plan, shard)


def _check_shard(given: TorchBatches, shard: tuple[int, int]) -> None:
    if given.options.shard not in ((0, 1), shard):
        raise Error(f"The trainer gives this process shard={shard}. Leave shard out.")


def _remade(given: TorchBatches, **changes: Any) -> Batches:
    """With the model's own names and ids."""
    if given.remake is None:
        raise Error("These batches were pickled. Make them in the process that trains.")
    if given.options.layout not in (None, given.model_layout):
        raise Error(f'The trainer needs layout="{given.model_layout}". Leave layout out.')
    with silenced():  # the user has heard it all
        return given.remake(replace(given.options, layout=given.model_layout, **changes))
