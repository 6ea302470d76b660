"""The arrays that a batch of pairs is made of, for the tutorial's models and Hugging Face's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mtprep.arrays.ragged import Ragged
from mtprep.batching.causal import CausalLayout
from mtprep.batching.cells import Cells
from mtprep.batching.grid import Grid, dicts
from mtprep.batching.planning.plan import Step
from mtprep.batching.views.pairs import PairIds
from mtprep.errors import Error
from mtprep.options.batching import BatchOptions
from mtprep.options.checks import one_of
from mtprep.tokenizers.markers import IGNORED_LABEL, Markers


@dataclass(frozen=True)
class PairLayout:
    """Builds the batches of some steps from their pairs' ids.

    A filler row has one source token, so that there is something to attend to, and no target.
    Keras's `mask_zero` would count a token in `tgt_in` in the loss. PyTorch does not, and its
    attention gives NaN for a row of padding alone: `starts_filler` puts the start token there.
    """

    src: Markers
    tgt: Markers
    name: str = "keras"
    starts_filler: bool = False

    @property
    def cells(self) -> Cells:
        left_out = self.tgt.not_in_labels if self.name == "hf" else 1
        return Cells((self.src.count, self.tgt.count - left_out))

    def model_rows(self, ids: PairIds) -> tuple[Ragged, Ragged]:
        """`input_ids` and `labels` of the layout "hf", without padding."""
        labelled = replace(self.tgt, start=self.tgt.start[self.tgt.not_in_labels :])
        return self.src.around(ids[0]), labelled.around(ids[1])

    def batches(self, steps: Sequence[Step], ids: PairIds) -> list[Any]:
        """A training batch for each step."""
        (src_ids, tgt_ids), tgt = ids, self.tgt
        src_grid, grid = (Grid(steps, n, ids[n].lengths, self.cells.markers[n]) for n in (0, 1))
        sources = self._sources(src_grid, src_ids)
        if self.name == "hf":
            start, end = tgt.as_model(tgt.start[tgt.not_in_labels :]), tgt.as_model(tgt.end)
            labels = grid.padded(tgt.as_model(tgt_ids.values), start, end, pad=IGNORED_LABEL)
            return [{**source, "labels": y} for source, y in zip(sources, labels, strict=True)]
        filler = tgt.start[0] if self.starts_filler else None
        tgt_in = grid.padded(tgt_ids.values, tgt.start, tgt.end[:-1], filler=filler)
        tgt_out = grid.padded(tgt_ids.values, tgt.start[1:], tgt.end)
        features: Sequence[Any] = list(zip(sources, tgt_in, strict=True))
        if self.name == "dict":
            features = dicts(encoder_inputs=sources, decoder_inputs=tgt_in)
        elif steps[0].lines is not None:
            features = dicts(
                src=sources,
                tgt_in=tgt_in,
                src_segments=src_grid.segments(filler=1),
                tgt_segments=grid.segments(filler=0),
                src_positions=src_grid.positions(),
                tgt_positions=grid.positions(),
            )
        return list(zip(features, tgt_out, strict=True))

    def sources(self, steps: Sequence[Step], ids: Ragged) -> list[Any]:
        """For each step, the source side alone."""
        return self._sources(Grid(steps, 0, ids.lengths, self.src.count), ids)

    def _sources(self, grid: Grid, ids: Ragged) -> list[Any]:
        src = self.src
        filler = (src.start + src.end + self.tgt.end)[0]
        if self.name != "hf":
            return grid.padded(ids.values, src.start, src.end, filler=filler)
        values, start, end = (
            src.as_model(ids.values),
            src.as_model(src.start),
            src.as_model(src.end),
        )
        input_ids = grid.padded(
            values, start, end, pad=src.model_pad, filler=src.as_model([filler])[0]
        )
        return dicts(input_ids=input_ids, attention_mask=grid.segments(filler=1))


Layout = PairLayout | CausalLayout


def layout_of(
    markers: tuple[Markers, Markers], cells: Cells, options: BatchOptions, for_torch: bool = False
) -> Layout:
    """The one that the options ask for, for a corpus with these markers and cells."""
    usual = "causal" if cells.in_one_row else "keras"
    name = one_of("keras", "tuple", "dict", "hf", "causal")("layout", options.layout or usual)
    if name == "causal" and not cells.in_one_row:
        raise Error('layout="causal" needs a corpus that was prepared with --template.')
    if cells.in_one_row and (name != "causal" or not options.source_markers):
        raise Error(
            'This corpus was prepared with --template, so its batches have layout="causal", '
            "with all markers."
        )
    if options.pack and name in ("dict", "hf"):
        raise Error(f'pack does not go with layout="{name}": those models take no segment ids.')
    src, tgt = markers
    if cells.in_one_row:
        return CausalLayout(src, tgt, for_torch)
    bare = replace(src, start=(), end=())
    return PairLayout(src if options.source_markers else bare, tgt, name, for_torch)


def packed_masks(features: Mapping[str, Any]) -> tuple[Any, Any, Any]:
    """The encoder, decoder and cross attention masks of a packed batch's features.

    Each is boolean, `[rows, queries, keys]`, and true where attention is allowed: within a pair
    and, in the decoder, not ahead. Padding may attend anywhere, so no softmax is over nothing.
    Arrays of NumPy, TensorFlow or PyTorch give masks of the same kind.
    """
    if not isinstance(features, Mapping) or "src_segments" not in features:
        raise Error("packed_masks takes the first item of a batch made with pack=True, a dict.")
    src, tgt, position = (features[k] for k in ("src_segments", "tgt_segments", "tgt_positions"))

    def within(queries: Any, keys: Any) -> Any:
        return (queries[:, :, None] == keys[:, None, :]) | (queries[:, :, None] == 0)

    not_ahead = position[:, :, None] >= position[:, None, :]
    return within(src, src), within(tgt, tgt) & not_ahead, within(tgt, src)
