"""The batch methods for the sentence pairs of a folder, or of a mix of folders."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from mtprep.arrays.ragged import bounds
from mtprep.batching.batches import Batches
from mtprep.batching.layouts import Layout, layout_of
from mtprep.batching.limits import at_one_width, rows_up_to
from mtprep.batching.planning.plan import Plan
from mtprep.batching.planning.planner import plan_stages
from mtprep.batching.shares import quotas
from mtprep.batching.views.mixture import mixture
from mtprep.batching.views.pairs import Pairs
from mtprep.batching.views.variation import Variation
from mtprep.batching.views.view import Seats, Subset, View
from mtprep.batching.windows import Showing, VariedPlan, plan_varied
from mtprep.errors import Error
from mtprep.frameworks.batchable import Batchable, Plans, Setting
from mtprep.frameworks.inference import RawText, Sources, of_text, of_variants, source_batches
from mtprep.frameworks.tensorflow.auto_shapes import Choice, choose_shapes
from mtprep.frameworks.varying import Varying
from mtprep.options.batching import BatchOptions, LayoutName, PadTo, PlanOptions, Shapes
from mtprep.options.checks import known_keywords
from mtprep.options.names import Direction
from mtprep.options.variation import Augment, Sampling, VariationOptions
from mtprep.store.contents import Contents
from mtprep.store.sections import Part
from mtprep.tokenizers.markers import Markers


class PairBatchable(Batchable):
    """Splits of sentence pairs, and their parts."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self._pairs: dict[Part, Pairs] = {}

    @property
    def markers(self) -> tuple[Markers, Markers]:
        """The source's markers and the target's."""
        return self.contents.markers

    @property
    def max_len(self) -> int:
        """The limit that the training pairs were prepared with."""
        return self.contents.max_len

    def pairs(self, split: str) -> Pairs:
        """The ids of a split or a part in file order, with their tags and without markers."""
        if (part := Part.named(split)) not in self._pairs:
            self._pairs[part] = self._only(part).pairs(part.split)
        return self._pairs[part]

    @known_keywords
    def inference_batches(
        self,
        split: str | None = None,
        *,
        text: RawText | None = None,
        encoding: str | None = None,
        tag: str | None = None,
        direction: str | Direction | None = None,
        max_tokens: int | None = None,
        batch_size: int | None = None,
        shapes: Shapes = None,
        pad_to: PadTo = None,
        pad_to_multiple: int = 1,
        max_len: int | None = None,
        shard: tuple[int, int] | None = None,
        source_markers: bool = True,
        layout: LayoutName | None = None,
        subword_sampling: Sampling = 0,
        augment: Augment | None = None,
        seed: int = 0,
    ) -> Batches:
        """`(src, indices)` in NumPy, sorted by length: row i is the pair at `indices[i]`.

        The sources are those of a split, by default test, where an index is a pair's place among
        those that were read, from 0. Or they are raw `text`, a file or a list, where it is a
        line's place. Such lines may get a `tag`, and among several need a `direction`: "de>en".
        A file is UTF-8, unless `encoding` names another.

        Rows of `src` past `len(indices)` are filler, which only `shapes=N` brings. The other
        keywords are as for `batches`, but `max_len` looks at the source alone. With "join" in
        `augment`, the rows are numbered as `text()` gives them with the same keywords.
        """
        options = self._options(locals() | {"shuffle": False, "group_by_length": True})
        arrays = layout_of(self.markers, self.contents.cells, options)
        if text is None and (tag or direction):
            raise Error('tag and direction go with text. A split has its own: see "test/de>en".')
        if encoding is not None and not isinstance(text, str | PathLike):
            raise Error("encoding goes with a file as text.")
        if text is not None and (split or options.varies):
            raise Error("text goes with no split, subword_sampling or augment.")
        if text is None:
            sources = self._sources(Part.named(split or "test"), options, arrays)
        else:
            sources = of_text(self.contents, text, encoding, tag, direction)
        return source_batches(self.contents, sources, arrays, options)

    @property
    @abstractmethod
    def _home(self) -> tuple[Path, str]:
        """The folder where `shapes="auto"` notes its choice, and what tells these data apart."""

    @abstractmethod
    def _lacking(self, split: str) -> Error: ...

    @property
    def _model_layout(self) -> LayoutName:
        return "causal" if self.contents.vocabulary.template else "hf"

    def _only(self, part: Part) -> Contents:
        if part.split and part.split not in self.contents.splits:
            raise self._lacking(part.split)
        return self.contents.only(part)

    def _sources(self, part: Part, options: BatchOptions, layout: Layout) -> Sources:
        ids, places = self.pairs(str(part)).src, self._places(part)
        if options.varies or layout.cells.in_one_row:
            varying = self._varying(part, options, with_text=layout.cells.in_one_row)
            variants = varying.as_text_has_them()
            ids = of_variants(self.contents, variants)
            places = np.arange(len(variants)) if options.joins else places
        return Sources(ids, places, f"pairs of {part}")

    def _places(self, part: Part) -> np.ndarray:
        """Where its pairs are among those that were read for it."""
        contents = self._only(part)
        if part.split != "train":  # kept whole, and a drawn set has no file of its own
            return np.arange(contents.splits[part.split])
        return np.flatnonzero(np.concatenate([shard.mask("train") for shard in contents.shards]))

    def _setting(
        self, split: str, options: BatchOptions, for_torch: bool, as_text: bool = False
    ) -> Setting:
        """With `as_text`, the same seats give the pairs' UTF-8 in place of their ids."""
        layout = layout_of(self.markers, self.contents.cells, options, for_torch)
        part, pairs = Part.named(split), self.pairs(split)
        whole: View[Any] = Seats(layout.cells.of(pairs.lengths), pairs.take)
        rows = self._fitting(split, options.max_len) if options.max_len else None
        contents, showing = self._only(part), Showing(layout.cells, as_text)
        plans: Plans = partial(self._plans, part.split, options)
        if options.varies:
            varying = self._varying(part, options, as_text)
            variation = varying.for_batches(options, layout.cells)
            if part.split != "train":
                view = showing.view(variation.fixed(rows))
                return Setting([view], plans, layout.batches, part.split)
            whole = Seats(whole.lengths, np.asarray)  # each holds its pair's number
            plans = partial(self._varied_plans, variation, showing, options)
        elif as_text:
            whole = Seats(whole.lengths, contents.originals(part.split, as_text).tagged_text)
        whole = whole if rows is None else Subset(whole, rows)
        if part.split != "train" or not contents.is_mixed:
            return Setting([whole], plans, layout.batches, part.split)
        steps = [stage.steps for stage in contents.mixing.stages]
        return Setting(_stages(contents, whole, rows), plans, layout.batches, "train", steps)

    def _fitting(self, split: str, max_len: int) -> np.ndarray:
        """As in `prepare`, all markers count, whichever the layout has."""
        lengths = self.contents.cells.of(self.pairs(split).lengths)
        return rows_up_to(max_len, np.maximum.reduce(lengths), f"pairs of {Part.named(split)}")

    def _plans(self, split: str, options: BatchOptions, views: Sequence[View[Any]]) -> list[Plan]:
        return plan_stages([view.lengths for view in views], self._widened(options, views), split)

    def _varied_plans(
        self,
        variation: Variation,
        showing: Showing,
        options: BatchOptions,
        views: Sequence[View[Any]],
    ) -> list[VariedPlan]:
        return plan_varied(views, variation, showing, self._widened(options, views))

    def _widened(self, options: BatchOptions, views: Sequence[View[Any]]) -> PlanOptions:
        return at_one_width(options, [side for own in views for side in own.lengths], self.max_len)

    def _varying(self, part: Part, options: VariationOptions, with_text: bool = False) -> Varying:
        return Varying(self._only(part), part.split, options, with_text)

    def _auto_shapes(self, split: str, options: BatchOptions) -> Choice:
        self.pairs(split)  # a split that is not there is named before TensorFlow is imported
        part = Part.named(split)
        folder, data = self._home if part.split == "train" else (None, "")
        data += part.name + part.direction
        return choose_shapes(folder, data, PlanOptions.among(vars(options)), options.start_step)


def _stages(contents: Contents, whole: View[Any], rows: np.ndarray | None) -> list[View[Any]]:
    """What an epoch holds in each stage. `whole` has these rows of train, or all."""
    members, mixing = contents.members, contents.mixing
    edges = bounds(np.array([member.pairs for member in members]))
    sizes = np.diff(edges if rows is None else np.searchsorted(rows, edges))
    for member, size in zip(members, sizes.tolist(), strict=True):
        if member.pairs and not size:
            raise Error(
                f"max_len leaves no training pair of {member.corpus or 'a direction'}. Raise it."
            )
    members = [m._replace(pairs=size) for m, size in zip(members, sizes.tolist(), strict=True)]
    return [
        mixture(whole, sizes, quotas(members, mixing.temperature, stage)) for stage in mixing.stages
    ]
