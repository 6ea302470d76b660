"""What a prepared corpus and a mix of them both give: text, tokenizers, statistics and exports."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from mtprep.batching.batches import Arrange
from mtprep.batching.place import rest_of_epoch
from mtprep.batching.views.variants import Variants
from mtprep.batching.views.variation import as_strings
from mtprep.errors import Error
from mtprep.export.corpus_files import export
from mtprep.export.hf_dataset import hf_dataset
from mtprep.export.lines import (
    FIELD_BREAKS,
    PieceLines,
    check_text_has_targets,
    pieces_as_tsv,
    text_as_tsv,
)
from mtprep.frameworks.pair_batchable import PairBatchable
from mtprep.options.batching import BatchOptions
from mtprep.options.checks import flag, known_keywords
from mtprep.options.cleaning import SCORE
from mtprep.options.mixture import Stage
from mtprep.options.names import SIDES, SPLITS
from mtprep.options.variation import Augment, Sampling, VariationOptions
from mtprep.reports.records import Statistics
from mtprep.reports.statistics import statistics
from mtprep.store.contents import Contents
from mtprep.store.sections import Part, parts_of
from mtprep.store.shard import Shard
from mtprep.tokenizers.tokenizer import Tokenizer
from mtprep.workers import on_two_threads

if TYPE_CHECKING:
    from datasets import Dataset

    from mtprep.frameworks.tensorflow.graph_tokenizers import GraphTokenizers

AT_ONCE = 1000  # examples that are made from a shard's columns


@dataclass(frozen=True)
class Example:
    """A pair, with its ids and where it came from."""

    src: str
    tgt: str
    src_ids: list[int]
    tgt_ids: list[int]
    fate: str  # its split, or the reason that it was dropped for
    origin: str
    unit: str  # line or row
    line: int
    meta: dict[str, Any] = field(default_factory=dict)  # its values in the columns of `meta`
    corpus: str = ""  # the name of the corpus or the set that it was read from
    languages: tuple[str, str] = ("", "")  # of src and tgt
    tags: tuple[str, ...] = ()  # that a batch puts before src_ids
    score: float | None = None  # from 0 to 1 and higher for a better pair, if train was scored
    fixes: tuple[str, ...] = ()  # that have changed it
    original: tuple[str, str] = ("", "")  # both sides as they were read


class Prepared(PairBatchable):
    """Wherever a split is taken, so is one of the `parts`."""

    @property
    def splits(self) -> dict[str, int]:
        """The number of pairs in each split that it has."""
        return self.contents.splits

    @property
    def parts(self) -> dict[str, int]:
        """The number of pairs in each corpus and set and, if there are several, each direction."""
        return parts_of(self.contents.sections)

    @property
    def stages(self) -> tuple[Stage, ...]:
        """The curriculum, with each stage's `steps` and `shares`. By default there is one."""
        return self.contents.mixing.stages

    @property
    def src_tokenizer(self) -> Tokenizer:
        return self.contents.vocabulary.src

    @property
    def tgt_tokenizer(self) -> Tokenizer:
        return self.contents.vocabulary.tgt

    @known_keywords
    def text(
        self,
        split: str = "train",
        *,
        subword_sampling: Sampling = 0,
        augment: Augment | None = None,
        seed: int = 0,
        epoch: int = 0,
    ) -> list[tuple[str, str]]:
        """A split's pairs as read or mended, in file order: the references for scoring.

        With the keywords of `batches`, they are their variants in that epoch.
        """
        part, options = Part.named(split), VariationOptions.among(locals())
        if options.varies:
            each = self._varying(part, options, with_text=True).in_file_order(epoch)
            return [pair for own in each for pair in as_strings(own.text(np.arange(len(own))))]
        blocks = (shard.text(shard.rows(part.split)) for shard in self._only(part).shards)
        return [
            pair
            for block in blocks
            for pair in zip(block["src"].to_pylist(), block["tgt"].to_pylist(), strict=True)
        ]

    @known_keywords
    def examples(
        self,
        split: str = "train",
        *,
        subword_sampling: Sampling = 0,
        augment: Augment | None = None,
        seed: int = 0,
        epoch: int = 0,
    ) -> Iterator[Example]:
        """A split's pairs with their ids and origin, one at a time.

        With the keywords of `batches`, their text and ids are their variants in that epoch.
        """
        part, options = Part.named(split), VariationOptions.among(locals())
        stored = _examples(self._only(part), [part.split])
        if not options.varies:
            return stored
        return _varied(stored, self._varying(part, options, with_text=True).in_file_order(epoch))

    @known_keywords
    def stream(
        self,
        split: str = "train",
        *,
        pieces: bool = False,
        max_tokens: int | None = None,
        batch_size: int | None = None,
        shuffle: bool | None = None,
        group_by_length: bool | None = None,
        seed: int = 0,
        max_len: int | None = None,
        shard: tuple[int, int] | None = None,
        start_step: int = 0,
        epoch: int | None = None,
        subword_sampling: Sampling = 0,
        augment: Augment | None = None,
    ) -> Iterator[bytes]:
        """For each step of `numpy_batches` with these keywords, its pairs as lines of TSV in UTF-8.

        They are text, or with `pieces` tokens. Train has no end unless an `epoch` is given.
        """
        options, part = BatchOptions.among(locals()), Part.named(split, needs_split=False)
        part = self.contents.with_split(part)
        arrange: Arrange = text_as_tsv
        if flag("pieces", pieces):
            sides = [PieceLines(own, FIELD_BREAKS) for own in self.contents.vocabulary]
            arrange = partial(pieces_as_tsv, sides)
        elif any(options.subword_sampling):
            raise Error(
                "Subword sampling changes pieces, and not text. Add --pieces (pieces=True)."
            )
        else:
            check_text_has_targets(self._only(part))
        setting = self._setting(str(part), options, for_torch=False, as_text=not pieces)
        batches = replace(setting, arrange=arrange).batches(options, part.split)
        steps: Iterable[int] = count(options.start_step)
        if part.split != "train" or epoch is not None:
            steps = rest_of_epoch(options.epoch or 0, options.start_step, len(batches))
        return batches.at(steps, on_two_threads)

    def dropped(self, reason: str | None = None, part: str = "train") -> Iterator[Example]:
        """The training pairs that were dropped, for one reason or for any."""
        reasons = list(self.contents.counts["dropped"])
        if reason is not None and reason not in reasons:
            raise Error(f"No rule {reason!r} was used here. The rules were {', '.join(reasons)}.")
        chosen = Part.named(part, needs_split=False)
        if chosen.split in SPLITS[1:]:
            raise Error(f"Only training pairs are dropped, so {chosen} has none.")
        return _examples(self._only(chosen), [reason] if reason else reasons)

    def fixed(self, fix: str | None = None, part: str | None = None) -> Iterator[Example]:
        """The pairs that one fix, or any, has changed, whatever then became of them."""
        used = self.contents.manifest.findings.get("fixed", {})
        if fix is not None and fix not in used:
            raise Error(
                f"No fix {fix!r} was used here. The fixes were {', '.join(used) or 'none'}."
            )
        shards = self._only(Part() if part is None else Part.named(part, needs_split=False)).shards
        return (pair for shard in shards for pair in _of_rows(shard, shard.mended_rows(fix)))

    @known_keywords
    def hf_dataset(self, split: str = "train") -> "Dataset":
        """A split's `input_ids` and `labels` as a memory-mapped `datasets.Dataset`, in file order.

        They are in a pretrained model's own ids, for the collators of transformers and for TRL.
        """
        part = Part.named(split)
        return hf_dataset(self._only(part), part.split)

    def tf_tokenizers(self) -> "GraphTokenizers":
        """The tokenizers of TensorFlow's Transformer tutorial, by language and as src and tgt."""
        from mtprep.frameworks.tensorflow.graph_tokenizers import GraphTokenizers

        return GraphTokenizers(self.contents.vocabulary)

    @known_keywords
    def export(
        self,
        to: Literal["text", "pieces", "tfrecord", "parquet"],
        out: str | PathLike[str],
        *,
        part: str | None = None,
        shards: int | None = None,
        overwrite: bool = False,
    ) -> list[Path]:
        """Write every split, or one `part`, to the folder `out` for other tools. Returns the files.

        `shards` is the number of training files of TFRecords or Parquet. `overwrite` also replaces
        files that no earlier export wrote.
        """
        chosen = Part() if part is None else Part.named(part, needs_split=False)
        return export(self._only(chosen), to, out, shards, overwrite)

    @known_keywords
    def stats(
        self,
        part: str | None = None,
        *,
        max_tokens: int | None = None,
        batch_size: int = 32,
        workers: int | None = None,
    ) -> Statistics:
        """Every number of the report, as a dict: what `mtprep stats --json` prints.

        A `part` stands in for its whole split. `max_tokens` and `batch_size` say which batches to
        forecast, and `workers` how many cores to use.
        """
        contents, batched = self.contents, Part("train")
        if part is not None:
            chosen = Part.named(part, needs_split=False)
            name = chosen.name if "train" in self._only(chosen).splits else ""
            batched = Part("train", name, chosen.direction)
            contents = contents.beside(chosen) if chosen.name or chosen.direction else contents
        if "train" not in contents.splits:
            raise Error(f"No training pair goes with {part}, so there is no report on it.")
        stats = statistics(contents, max_tokens, batch_size, workers)
        stats["folder"], stats["batched"] = self._folder, str(batched)
        return stats

    @property
    def _folder(self) -> str | None:
        return None

    def html(self, part: str | None = None) -> str:
        """The report, as one page that needs no network."""
        from mtprep.reports.render.page import page

        return page(self.stats(part))

    def _repr_html_(self) -> str:
        from mtprep.reports.render.page import embedded

        return embedded(self.stats())

    def __repr__(self) -> str:
        directions = {section.direction for section in self.contents.sections}
        languages = f"in {len(directions)} directions"
        if len(directions) == 1:
            languages = "-".join(self.contents.languages)
        sizes = ", ".join(f"{split} {pairs:,}" for split, pairs in self.splits.items())
        return f"<{type(self).__name__} {languages}: {sizes}>"


def _examples(contents: Contents, fates: list[str]) -> Iterator[Example]:
    return (pair for shard in contents.shards for pair in _of_rows(shard, shard.rows(*fates)))


def _varied(stored: Iterator[Example], each: Iterable[Variants]) -> Iterator[Example]:
    """Two that are joined have the origin of the first."""
    for variants in each:
        texts = as_strings(variants.text(np.arange(len(variants))))
        ids = (side.tolist() for side in variants.ids)
        for (src, tgt), src_ids, tgt_ids, is_joined in zip(
            texts, *ids, variants.is_joined, strict=True
        ):
            yield replace(next(stored), src=src, tgt=tgt, src_ids=src_ids, tgt_ids=tgt_ids)
            if is_joined:
                next(stored)


def _of_rows(shard: Shard, rows: np.ndarray) -> Iterator[Example]:
    for start in range(0, len(rows), AT_ONCE):
        yield from _of_few_rows(shard, rows[start : start + AT_ONCE])


def _of_few_rows(shard: Shard, rows: np.ndarray) -> Iterator[Example]:
    text, fates, section = shard.text(rows).to_pylist(), shard.fates(rows), shard.section
    src_ids, tgt_ids = (shard.ids(side).take(rows).tolist() for side in SIDES)
    scores = shard.numbers(SCORE)
    for n, row in enumerate(rows.tolist()):
        read_from = shard.input_of(row)
        yield Example(
            src=text[n]["src"],
            tgt=text[n]["tgt"],
            src_ids=src_ids[n],
            tgt_ids=tgt_ids[n],
            fate=fates[n],
            origin=read_from["origin"],
            unit=read_from["unit"],
            line=text[n]["line"],
            meta=shard.meta_of(row),
            corpus=section.name,
            languages=section.direction,
            tags=section.tags,
            score=None if scores is None else float(scores[row]),
            fixes=shard.fixes_of(row),
            original=shard.as_read(row, (text[n]["src"], text[n]["tgt"])),
        )
