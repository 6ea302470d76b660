"""What a pair looks like in an epoch: a function of the seed, the epoch and the pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xxhash

from mtprep.arrays.hashes import as_fraction, scrambled
from mtprep.arrays.ragged import Ragged
from mtprep.arrays.strings import from_utf8, utf8
from mtprep.batching.cells import Cells
from mtprep.batching.views.augmentation.block import Block, Change, Texts
from mtprep.batching.views.augmentation.join import may_lead, run_together
from mtprep.batching.views.augmentation.registry import Chance, chances, recases
from mtprep.batching.views.originals import Originals
from mtprep.batching.views.pairs import PairIds
from mtprep.batching.views.variants import AS_STORED, Variants
from mtprep.errors import Error
from mtprep.options.names import Direction
from mtprep.options.variation import JOIN, VariationOptions
from mtprep.tokenizers.prompts import Prompts
from mtprep.tokenizers.vocabulary import Vocabulary
from mtprep.workers import on_two_threads

_NO_TEXT = Ragged(np.zeros(0, np.uint8), np.zeros(1, np.int64))


@dataclass(frozen=True)
class Variation:
    originals: Originals
    vocabulary: Vocabulary
    options: VariationOptions
    cells: Cells
    limits: Sequence[float]  # the most ids that a variant may have on each side, tags included

    def __post_init__(self) -> None:
        if recases(self.options.augment) and self.vocabulary.src.lowercase:
            raise Error(
                "This vocabulary lowercases all text, so upper, title and lower would change no "
                "id. Leave them out of augment, or prepare without --lowercase."
            )
        # A wrong name, or a tokenizer that cannot sample, is refused now and not at a first batch.
        self.of(np.zeros(0, int), np.zeros(0, bool), 0)

    def joined(self, rows: np.ndarray, epoch: int) -> tuple[np.ndarray, np.ndarray]:
        """All of an epoch's pairs but those that the pair before takes in, and which do that."""
        if not self.options.joins:
            return rows, np.zeros(len(rows), bool)
        times = np.bincount(rows, minlength=len(self.originals) + 1)
        firsts = np.flatnonzero((times[:-1] > 0) & (times[:-1] == times[1:]))
        firsts = firsts[may_lead(*self.originals.places(firsts), epoch)]
        draws = as_fraction(_for(JOIN, self.originals.keys(firsts, self.options.seed, epoch)))
        firsts = firsts[draws <= self.options.augment[JOIN]]
        heads = self.originals.head_lengths(firsts)
        sides = zip(self.originals.ids.lengths, heads, strict=True)
        together = [own[firsts] + own[firsts + 1] + head for own, head in sides]
        is_first = np.zeros(len(times), bool)
        is_first[firsts[~self._too_long(together)]] = True
        rows = rows[~is_first[rows - 1]]
        return rows, is_first[rows]

    def of(self, rows: np.ndarray, is_joined: np.ndarray, epoch: int) -> Variants:
        """These pairs in this epoch. One that would be too long stays as it is stored."""
        keys = self.originals.keys(rows, self.options.seed, epoch)
        changed, texts = self._augmented(rows, is_joined, keys)
        sides = _as_arrow(texts)
        stored, prompts = (self.originals.ids.src, self.originals.ids.tgt), self.vocabulary.prompts
        prompted = prompts and len(changed) and self._prompted(prompts, rows[changed], sides)

        def ids_of(side: int) -> Ragged:
            tokenizer, ids = [*self.vocabulary][side], stored[side].take(rows)
            if len(changed):
                new = prompted[side] if prompted else tokenizer.encode_arrow(sides[side])
                ids = ids.replace(changed, new.with_values(new.values.astype(ids.values.dtype)))
            seeds = _for(f"sampling {side}", keys)
            return tokenizer.sampled(ids, seeds, self.options.subword_sampling[side])

        src, tgt = on_two_threads(ids_of, (0, 1))
        rewritten = np.full(len(rows), AS_STORED)
        rewritten[changed] = np.arange(len(changed))
        variants = Variants(self.originals, rows, is_joined, (src, tgt), rewritten, texts)
        return variants.undone(self._too_long(variants.lengths))

    def fixed(self, rows: np.ndarray | None = None) -> Variants:
        """These pairs or all, as in the first epoch."""
        rows = np.arange(len(self.originals)) if rows is None else rows
        return self.of(*self.joined(rows, 0), 0)

    def _too_long(self, lengths: Sequence[np.ndarray]) -> np.ndarray:
        sides = zip(self.cells.ids(lengths), self.limits, strict=True)
        return np.logical_or.reduce([side > limit for side, limit in sides])

    def _prompted(self, prompts: Prompts, rows: np.ndarray, sides: Texts) -> list[Ragged]:
        src, tgt = sides
        return self.originals.by_direction(
            rows, lambda places, way: prompts.encode(src.take(places), tgt.take(places), way)
        )

    def _augmented(
        self, rows: np.ndarray, is_joined: np.ndarray, keys: np.ndarray
    ) -> tuple[np.ndarray, PairIds]:
        """The places of the rows that some change falls on, and their new text as UTF-8."""
        falls = [_falls(chance, keys) for chance in self._chances]
        places = np.flatnonzero(np.logical_or.reduce([is_joined, *falls]))
        if not len(places):
            return places, (_NO_TEXT, _NO_TEXT)
        rows, keys = rows[places], keys[places]
        texts = self._joined_text(rows, np.flatnonzero(is_joined[places]))
        for chance, is_chosen in zip(self._chances, falls, strict=True):
            if len(chosen := np.flatnonzero(is_chosen[places])):
                seeds = _for(f"within {chance.draw}", keys[chosen])
                new = self._changed(chance.change, rows[chosen], _taken(texts, chosen), seeds)
                texts = _replaced(texts, chosen, new)
        return places, texts

    def _changed(
        self, change: Change, rows: np.ndarray, texts: PairIds, seeds: np.ndarray
    ) -> Sequence[Ragged]:
        def of_direction(places: np.ndarray, languages: Direction) -> PairIds:
            block = Block(*_as_arrow(_taken(texts, places)), languages, seeds[places])
            return _as_utf8(change(block))

        return self.originals.by_direction(rows, of_direction)

    def _joined_text(self, rows: np.ndarray, firsts: np.ndarray) -> PairIds:
        texts = self.originals.text_of(rows)
        halves = _taken(texts, firsts), self.originals.text_of(rows[firsts] + 1)
        src, tgt = map(run_together, *map(_as_arrow, halves))
        return _replaced(texts, firsts, _as_utf8((src, tgt)))

    @cached_property
    def _chances(self) -> list[Chance]:
        return [*chances(self.options.augment)]


def as_strings(text: PairIds) -> list[tuple[str, str]]:
    src, tgt = _as_arrow(text)
    return [*zip(src.to_pylist(), tgt.to_pylist(), strict=True)]


def _as_arrow(text: PairIds) -> Texts:
    src, tgt = (from_utf8(side.values, side.offsets) for side in text)
    return src, tgt


def _as_utf8(texts: Texts) -> PairIds:
    return Ragged(*utf8(texts[0])), Ragged(*utf8(texts[1]))


def _taken(text: PairIds, places: np.ndarray) -> PairIds:
    return text[0].take(places), text[1].take(places)


def _replaced(text: PairIds, places: np.ndarray, new: Sequence[Ragged]) -> PairIds:
    return text[0].replace(places, new[0]), text[1].replace(places, new[1])


def _falls(chance: Chance, keys: np.ndarray) -> np.ndarray:
    draws = as_fraction(_for(chance.draw, keys))
    return (chance.low < draws) & (draws <= chance.high)


def _for(purpose: str, keys: np.ndarray) -> np.ndarray:
    """Other hashes of the same pairs, so that no choice depends on another."""
    return scrambled(keys ^ np.uint64(xxhash.xxh3_64_intdigest(purpose.encode())))
