"""What `with_batches` changes in how a `Trainer` trains."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import torch
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
from transformers.trainer_callback import ExportableState, TrainerCallback
from transformers.trainer_utils import unwrap_peft_model

from mtprep.errors import Error
from mtprep.frameworks.pytorch.packing_trial import check_keeps_pairs_apart
from mtprep.frameworks.pytorch.torch_batches import TorchBatches
from mtprep.frameworks.pytorch.trainer_loaders import Loader, for_training
from mtprep.tokenizers.markers import IGNORED_LABEL

if TYPE_CHECKING:
    AnyTrainer = Any
else:
    AnyTrainer = object


class SameBatches(TrainerCallback, ExportableState):
    """Notes in each checkpoint what its steps were made of, and resumes only with the same."""

    def __init__(self, plan: str = "") -> None:
        self.plan = plan

    def state(self) -> dict[str, Any]:
        return {"args": {"plan": self.plan}, "attributes": {}}

    def on_train_begin(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        batches = given["train_dataloader"].batches
        self.plan = f"{batches.description}, {args.gradient_accumulation_steps} to an update"
        then = state.stateful_callbacks.get(type(self).__name__, {}).get("args", {}).get("plan")
        if state.global_step and then and then != self.plan and not args.ignore_data_skip:
            raise Error(
                f"The checkpoint's batches were {then}, but these are {self.plan}. Its place means "
                "nothing in them. Use the same options and processes, or set ignore_data_skip=True."
            )
        state.stateful_callbacks[type(self).__name__] = self.state()


class Training(AnyTrainer):
    _has_tried_packing = False

    def get_train_dataloader(self) -> Loader:
        if not isinstance(self.train_dataset, TorchBatches):
            raise Error("Here train_dataset must be what torch_batches returns.")
        self.check_model(self.train_dataset)
        self._has_tried_packing = False
        self.remove_callback(SameBatches)
        self.add_callback(SameBatches)
        if self.compute_loss_func is None:
            self.loss_is_scaled_for_ga = False  # it is divided by the number of batches
        return for_training(self.train_dataset, self.shard(), self.args.data_seed)

    def get_resumed_dataloader(self, dataloader: Loader, num_batches: int) -> Loader:
        return replace(dataloader, done=num_batches)

    def check_model(self, batches: TorchBatches) -> None:
        """A decoder-only model would take a target for the labels of its source."""
        kinds = {kind.__name__ for kind in type(unwrap_peft_model(self.model)).__mro__}
        is_causal = not kinds.isdisjoint(MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.values())
        if is_causal and len(batches.plan.widths) > 1:
            raise Error("This is a decoder-only model. Prepare its corpus with --template.")

    def shard(self) -> tuple[int, int]:
        if self.get_tp_size() * self.get_cp_size() * self.get_sp_size() > 1:
            raise Error("with_batches is for data parallelism, not tensor or context parallelism.")
        return self.args.process_index, self.args.world_size

    def get_batch_samples(self, *arguments: Any, **keywords: Any) -> tuple[list[Any], Any]:
        """The batches of an update, and their labels' number in all processes."""
        batches, counted = super().get_batch_samples(*arguments, **keywords)
        if self.compute_loss_func is None and batches and "labels" in batches[0]:
            own = torch.stack([*map(labels_in, batches)]).to(self.args.device)
            counted = self.accelerator.gather(own).sum()
        return batches, counted

    def training_step(self, model: Any, inputs: Any, *arguments: Any, **keywords: Any) -> Any:
        if "position_ids" in inputs and not self._has_tried_packing:
            self._try_packing(model)
        return super().training_step(model, inputs, *arguments, **keywords)

    def _try_packing(self, model: Any) -> None:
        def logits_of(row: dict[str, Any]) -> Any:
            return model(**self.for_model(self._prepare_inputs(row)))["logits"]

        model.eval()  # without dropout. A training step turns it on again
        check_keeps_pairs_apart(logits_of, type(unwrap_peft_model(self.model)).__name__)
        self._has_tried_packing = True

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """A batch's mean loss, weighed by its share of the update's labels.

        Models such as T5 accept that number and ignore it, so it is not left to them.
        """
        inputs = self.for_model(inputs)
        if self.compute_loss_func is not None:  # which is given the number, and must use it
            return super().compute_loss(model, inputs, return_outputs, num_items_in_batch)
        weight = 1
        if model.training and num_items_in_batch is not None:
            batches = self.current_gradient_accumulation_steps * self.args.world_size
            weight = labels_in(inputs) * batches / num_items_in_batch
        result = super().compute_loss(model, inputs, return_outputs)
        return (result[0] * weight, *result[1:]) if return_outputs else result * weight

    def for_model(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """With what this model needs beside the batch."""
        if "position_ids" in inputs:
            rows = {name: own for name, own in inputs.items() if name != "use_cache"}
            if "flash" in str(self.model.config._attn_implementation):  # it parts only one row
                rows = {name: own.reshape(1, -1) for name, own in rows.items()}
            return {**rows, "use_cache": False}  # DataParallel cannot scatter the batch's tensor
        takes_labels_away = self.label_smoother is not None or self.compute_loss_func is not None
        shifted = getattr(self.model, "prepare_decoder_input_ids_from_labels", None)
        if takes_labels_away and shifted and "labels" in inputs:
            return {**inputs, "decoder_input_ids": shifted(labels=inputs["labels"])}
        return inputs


def labels_in(batch: dict[str, Any]) -> Any:
    return batch["labels"].ne(IGNORED_LABEL).sum()
