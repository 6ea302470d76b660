"""The arrays that a batch of pairs is made of, for decoder-only models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mtprep.arrays.ragged import Ragged, joined
from mtprep.batching.cells import Cells
from mtprep.batching.grid import Grid, dicts
from mtprep.batching.planning.plan import Step
from mtprep.batching.views.pairs import PairIds
from mtprep.tokenizers.markers import IGNORED_LABEL, Markers


@dataclass(frozen=True)
class CausalLayout:
    """A prompt and its completion are one row, in the model's own ids. The model shifts labels."""

    src: Markers
    tgt: Markers
    for_torch: bool = False

    @property
    def cells(self) -> Cells:
        return Cells((self.src.count, self.tgt.count), in_one_row=True)

    def model_rows(self, ids: PairIds) -> tuple[Ragged, Ragged]:
        """`input_ids` and `labels`, without padding."""
        prompts, completions = self.src.around(ids[0]), self.tgt.around(ids[1])
        unlabelled = prompts.with_values(np.full_like(prompts.values, IGNORED_LABEL))
        labels = joined(unlabelled, completions)
        labels.values[labels.offsets[:-1]] = IGNORED_LABEL  # nothing of its own comes before it
        return joined(prompts, completions), labels

    def batches(self, steps: Sequence[Step], ids: PairIds) -> list[Any]:
        """transformers keeps a packed row's pairs apart only with no attention mask and no cache.

        Most models have a cache unless the call turns it off, so a batch of tensors does that.
        """
        rows, labels = self.model_rows(ids)
        grid = Grid(steps, 0, rows.lengths)
        arrays = {"input_ids": grid.padded(rows.values, pad=self.src.model_pad)}
        if steps[0].lines is None:
            arrays["attention_mask"] = grid.segments(filler=1)
        else:
            arrays["position_ids"] = grid.positions()
        arrays["labels"] = grid.padded(labels.values, pad=IGNORED_LABEL)
        if "position_ids" in arrays and self.for_torch:
            arrays["use_cache"] = [np.zeros(1, bool) for _ in steps]  # Accelerate needs an axis
        return dicts(**arrays)

    def sources(self, steps: Sequence[Step], ids: Ragged) -> list[Any]:
        """The prompts alone, padded on the left."""
        prompts = self.src.around(ids)
        grid = Grid(steps, 0, prompts.lengths, pads_left=True)
        input_ids = grid.padded(prompts.values, pad=self.src.model_pad)
        return dicts(input_ids=input_ids, attention_mask=grid.segments(filler=1))
