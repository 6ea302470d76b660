"""Ways of looping over batches that would lose or repeat pairs, as far as they can be seen.

A data set is told nothing about what wraps it, so this looks at who is calling.
"""

import inspect
from typing import Any

from mtprep.errors import Error

LIGHTNING = "lightning._FitLoop"
_ACCELERATE = "accelerate.DataLoaderDispatcher", "accelerate.IterableDatasetShard"


def callers() -> dict[str, Any]:
    """The objects whose methods are running, each under its library and its classes' names."""
    found, frame = {}, inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_varnames[:1] == ("self",):
            own = frame.f_locals.get("self")
            for kind in type(own).__mro__:
                library = str(kind.__module__).partition(".")[0].removeprefix("pytorch_")
                found[f"{library}.{kind.__name__}"] = own
    return found


def reads_ahead(calling: dict[str, Any]) -> bool:
    return any(name in calling for name in _ACCELERATE)


def trained_by_lightning(batches: Any) -> int | None:
    """How many of these batches Lightning has trained on, if it takes whole epochs of them."""
    loop = callers().get(LIGHTNING)
    if loop is None or loop.trainer.train_dataloader is not batches:
        return None
    is_limited = loop.trainer.num_training_batches != len(batches)
    return None if is_limited else loop.epoch_loop.batch_progress.total.processed


def check_callers(calling: dict[str, Any], processes: int, is_at_start: bool) -> None:
    if "transformers.Trainer" in calling and reads_ahead(calling):
        raise Error(
            "Trainer would batch these batches again, and could not resume them. Use "
            "mtprep.with_batches(Trainer) or mtprep.with_batches(Seq2SeqTrainer) in its place."
        )
    if reads_ahead(calling) and processes > 1:
        raise Error(
            "accelerator.prepare would divide these batches once more, and lose pairs. Leave them "
            "out of it, and give shard=(accelerator.process_index, accelerator.num_processes)."
        )
    loop = calling.get(LIGHTNING)
    has_trained = loop is not None and loop.trainer.ckpt_path and loop.trainer.global_step
    if has_trained and "torch.DataLoader" in calling and is_at_start:
        raise Error(
            "Lightning cannot tell batches inside a DataLoader where to resume, so they would "
            "start again. Give it the batches themselves, or give them start_step."
        )


def check_shard(shard: tuple[int, int] | None, rank: int, processes: int) -> None:
    """For shuffled batches. Processes may share a shard on purpose, as a model's parts do."""
    if shard is None and processes > 1:
        raise Error(
            f"Each of the {processes} processes would train on the same batches. Give "
            "shard=(rank, world) or, if they are meant to, shard=(0, 1)."
        )
    if shard and shard[1] == processes and shard[0] != rank:
        raise Error(f"This is process {rank} of {processes}, but its batches have shard={shard}.")
