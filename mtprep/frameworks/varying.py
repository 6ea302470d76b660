"""Sampling and augmentation for the pairs of a split or a part."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mtprep.batching.cells import Cells
from mtprep.batching.views.augmentation.registry import recases
from mtprep.batching.views.variants import Variants
from mtprep.batching.views.variation import Variation
from mtprep.errors import Error
from mtprep.options.batching import BatchOptions
from mtprep.options.checks import whole_number
from mtprep.options.variation import VariationOptions
from mtprep.store.contents import Contents
from mtprep.tokenizers.words.word_list import WordList

AT_ONCE = 20_000  # pairs, whose variants are made for a reader


@dataclass(frozen=True)
class Varying:
    contents: Contents  # of the part alone
    split: str
    options: VariationOptions
    with_text: bool = False  # even if no change needs it

    def for_batches(self, options: BatchOptions, cells: Cells) -> Variation:
        """A variant must also fit a row of these batches."""
        room = self._widest_row(options)
        variation = self._variation(options.max_len, room - np.array(cells.extra))
        if self.split == "train" and not self.with_text:
            self._refuse_unknown_words()
        return variation

    def in_file_order(self, epoch: int) -> Iterator[Variants]:
        """All pairs, some at a time. Valid and test look the same in every epoch."""
        epoch = whole_number("epoch", epoch, 0) if self.split == "train" else 0
        variation = self._variation(None, np.inf)
        rows, is_joined = variation.joined(np.arange(len(variation.originals)), epoch)
        parts = (slice(start, start + AT_ONCE) for start in range(0, len(rows), AT_ONCE))
        return (variation.of(rows[part], is_joined[part], epoch) for part in parts)

    def as_text_has_them(self) -> Variants:
        """The first epoch's, all at once and whatever the batches that they are for."""
        return self._variation(None, np.inf).fixed()

    def _variation(self, max_len: int | None, most_ids: np.ndarray | float) -> Variation:
        """Valid and test are kept whole, so the folder's `max_len` does not hold for them."""
        longest = max_len or (self.contents.max_len if self.split == "train" else np.inf)
        cells = self.contents.cells
        limits = np.minimum(longest - np.array(cells.extra), most_ids).tolist()
        with_text = self.with_text or bool(self.options.augment)
        originals = self.contents.originals(self.split, with_text)
        return Variation(originals, self.contents.vocabulary, self.options, cells, limits)

    def _refuse_unknown_words(self) -> None:
        if recases(self.options.augment) and isinstance(
            self.contents.vocabulary.tgt.backend, WordList
        ):
            raise Error(
                "A word in another case is unknown to a vocabulary of words, so upper, title and "
                "lower would teach a model to write <unk>. Leave them out of augment, or prepare "
                "with subwords."
            )

    def _widest_row(self, options: BatchOptions) -> float:
        bounds = [options.width(self.contents.max_len)]
        if self.split == "train":  # any other pair may have a batch to itself
            multiple = options.common_multiple
            bounds.append(options.max_tokens and options.max_tokens // multiple * multiple)
            bounds.append(None if options.pack is True else options.pack)
        return min(filter(None, bounds), default=np.inf)
