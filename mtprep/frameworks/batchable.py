"""The batch methods that a prepared corpus, a mix of corpora and a table's examples share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from mtprep.batching.batches import Arrange, Batches, Phase
from mtprep.batching.limits import in_full_batches, notice_small_budget
from mtprep.batching.planning.plan import Plan
from mtprep.batching.views.view import View
from mtprep.batching.windows import VariedPlan
from mtprep.frameworks.tensorflow.auto_shapes import Choice
from mtprep.frameworks.tensorflow.dataset import tf_dataset
from mtprep.options.batching import BatchOptions, LayoutName, PadTo, Shapes
from mtprep.options.checks import known_keywords
from mtprep.options.variation import Augment, Sampling
from mtprep.store.sections import Part

if TYPE_CHECKING:
    import tensorflow as tf

    from mtprep.frameworks.pytorch.torch_batches import TorchBatches

Plans = Callable[[Sequence[View[Any]]], Sequence[Plan | VariedPlan]]


@dataclass(frozen=True)
class Setting:
    """How one kind of data is batched under some options."""

    views: Sequence[View[Any]]  # what an epoch holds, in each stage
    plans: Plans
    arrange: Arrange
    split: str = "test"  # only train is shuffled unasked
    steps: Sequence[int | None] = (None,)  # of each stage

    def batches(self, options: BatchOptions, asked: str) -> Batches:
        """`asked` is the split that the user named."""
        views = self.views
        if options.drop_remainder:
            views = [in_full_batches(view, options.for_split(self.split)) for view in views]
        plans = self.plans(views)
        if asked == "train" and not options.pack:
            notice_small_budget(options.max_tokens, plans[-1].pairs, plans[-1].batches)
        phases = [*map(Phase, plans, views, self.steps)]
        return Batches(phases, self.arrange, options.start_step, options.epoch)


class Batchable(ABC):
    """Rows of ids, and every way to batch them."""

    @known_keywords
    def batches(
        self,
        split: str = "train",
        *,
        max_tokens: int | None = None,
        batch_size: int | None = None,
        shuffle: bool | None = None,
        group_by_length: bool | None = None,
        seed: int = 0,
        shapes: Shapes = "auto",
        pad_to: PadTo = None,
        pad_to_multiple: int = 1,
        pack: bool | int = False,
        max_len: int | None = None,
        drop_remainder: bool = False,
        shard: tuple[int, int] | None = None,
        start_step: int = 0,
        epoch: int | None = None,
        source_markers: bool = True,
        layout: LayoutName | None = None,
        subword_sampling: Sampling = 0,
        augment: Augment | None = None,
    ) -> "tf.data.Dataset":
        """A `tf.data.Dataset` of padded batches, with a `len()`. Each epoch has every row once.

        A corpus gives `((src, tgt_in), tgt_out)`: int64, padded on the right with 0. Its train is
        grouped by length and shuffled anew in each epoch; valid and test come in file order. In
        place of a split it takes a part, such as "test/newstest2014" or "test/de>en".
        `Examples` give `(features, labels)`, 32 rows at a time in the table's order.

        Keywords:
            max_tokens: The most that rows times the wider side may be. For a corpus, 4,096.
            batch_size: Rows a batch, instead of `max_tokens`.
            shuffle: By default, only a corpus's train is shuffled.
            group_by_length: Put rows of like length together. By default, when shuffling.
            seed: Decides the order.
            shapes: The most distinct shapes, or None for no limit. For a corpus, "auto" is 16
                where TensorFlow sees an accelerator. Its short batches get filler rows.
            pad_to: One width for all batches: a number, or "max_len" for the `max_len` that is
                given here or else the data's own.
            pad_to_multiple: Every width is a multiple of this.
            pack: Several pairs on a row: True, or the rows' width.
            max_len: Leave out the rows with more ids on a side, markers included.
            drop_remainder: Give only batches of exactly `batch_size` rows.
            shard: `(rank, world)`, for one worker's part.
            start_step: Resume at this step, counted across epochs.
            epoch: Give this epoch in every pass.
            source_markers: False leaves a corpus's source bare.
            layout: "tuple" for inputs by position. "dict" for inputs by name, which for a corpus
                are `encoder_inputs` and `decoder_inputs`. "hf" for one dict with `input_ids`,
                `attention_mask` and `labels`, in a pretrained model's own ids. A corpus with a
                template has only "causal": the same keys, with prompt and translation in one row.
            subword_sampling: Cut the text at random: the chance of BPE-dropout, or a unigram
                model's alpha. One number, or `(source, target)`.
            augment: The share of pairs for each change: "upper", "title", "lower", "typos",
                "no_final_punctuation", "join", or a function from `(src, tgt, generator)` to
                `(src, tgt)`. Train varies by epoch; valid and test are the same in every pass.
        """
        batches, choice = self._for_tensorflow(locals())
        choice.note(0)
        # The plan cannot tell a size that was asked for from one that happens not to vary.
        widths = zip(*(plan.widths for plan in batches.plans), strict=True)
        one_width = pad_to is not None and not any(np.ptp(np.concatenate(side)) for side in widths)
        return tf_dataset(batches, choice.note, one_height=drop_remainder, one_width=one_width)

    @known_keywords
    def numpy_batches(
        self,
        split: str = "train",
        *,
        max_tokens: int | None = None,
        batch_size: int | None = None,
        shuffle: bool | None = None,
        group_by_length: bool | None = None,
        seed: int = 0,
        shapes: Shapes = "auto",
        pad_to: PadTo = None,
        pad_to_multiple: int = 1,
        pack: bool | int = False,
        max_len: int | None = None,
        drop_remainder: bool = False,
        shard: tuple[int, int] | None = None,
        start_step: int = 0,
        epoch: int | None = None,
        source_markers: bool = True,
        layout: LayoutName | None = None,
        subword_sampling: Sampling = 0,
        augment: Augment | None = None,
    ) -> Batches:
        """Padded batches of NumPy arrays, without TensorFlow. They have a `len()` and a `plan`.

        The keywords and layouts are those of `batches`. Here `shapes="auto"` sets no limit.
        """
        return self._batches(split, self._options(locals()))

    @known_keywords
    def torch_batches(
        self,
        split: str = "train",
        *,
        max_tokens: int | None = None,
        batch_size: int | None = None,
        shuffle: bool | None = None,
        group_by_length: bool | None = None,
        seed: int = 0,
        shapes: Shapes = "auto",
        pad_to: PadTo = None,
        pad_to_multiple: int = 1,
        pack: bool | int = False,
        max_len: int | None = None,
        drop_remainder: bool = False,
        shard: tuple[int, int] | None = None,
        start_step: int = 0,
        epoch: int | None = None,
        source_markers: bool = True,
        layout: LayoutName | None = None,
        subword_sampling: Sampling = 0,
        augment: Augment | None = None,
    ) -> "TorchBatches":
        """Padded batches of tensors, as a PyTorch `IterableDataset` with a `len()` and a `plan`.

        The keywords and layouts are those of `batches`. Here `shapes="auto"` sets no limit.
        Loop over it, or give it to a `DataLoader` with `batch_size=None`, to Lightning, or to a
        trainer from `with_batches`.
        """
        options = self._options(locals())
        from mtprep.frameworks.pytorch.torch_batches import TorchBatches

        remake = partial(self._batches, split, for_torch=True)
        return TorchBatches(remake(options), options, shard is not None, self._model_layout, remake)

    @known_keywords
    def plan(
        self,
        split: str = "train",
        *,
        max_tokens: int | None = None,
        batch_size: int | None = None,
        shuffle: bool | None = None,
        group_by_length: bool | None = None,
        seed: int = 0,
        shapes: Shapes = "auto",
        pad_to: PadTo = None,
        pad_to_multiple: int = 1,
        pack: bool | int = False,
        max_len: int | None = None,
        drop_remainder: bool = False,
        shard: tuple[int, int] | None = None,
        start_step: int = 0,
        epoch: int | None = None,
        source_markers: bool = True,
        layout: LayoutName | None = None,
        subword_sampling: Sampling = 0,
        augment: Augment | None = None,
    ) -> Plan | VariedPlan:
        """The `steps`, `shapes` and `padding` of `batches` with these keywords. Builds no batch.

        Like `batches`, it asks TensorFlow for its devices where `shapes` is left to it.
        """
        return self._for_tensorflow(locals())[0].plan

    @abstractmethod
    def _setting(self, split: str, options: BatchOptions, for_torch: bool) -> Setting: ...

    @property
    def _model_layout(self) -> LayoutName:
        """The layout that a pretrained model takes."""
        return "hf"

    def _options(self, given: dict[str, Any]) -> BatchOptions:
        shapes = None if given["shapes"] == "auto" else given["shapes"]
        return BatchOptions.among(given | {"shapes": shapes})

    def _auto_shapes(self, split: str, options: BatchOptions) -> Choice:
        return Choice(None, notes=None)

    def _for_tensorflow(self, given: dict[str, Any]) -> tuple[Batches, Choice]:
        """The batches that `batches` gives, and what `shapes` came to mean for them."""
        options = self._options(given)
        choice = Choice(options.shapes, notes=None)
        is_open = not (options.pack or options.pad_to or options.drop_remainder)
        if given["shapes"] == "auto" and is_open:
            choice = self._auto_shapes(given["split"], options)
        return self._batches(given["split"], replace(options, shapes=choice.shapes)), choice

    def _batches(self, split: str, options: BatchOptions, for_torch: bool = False) -> Batches:
        return self._setting(split, options, for_torch).batches(options, Part.named(split).split)
