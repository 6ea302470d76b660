"""Sentences by their letters and digits alone, without case, punctuation and spacing."""

import unicodedata
from functools import cache

import numpy as np
import xxhash

from mtprep.cleaning.block import Side
from mtprep.words import character_sums, normalize

IDEOGRAPH = 3  # a Chinese or Japanese character, or a Korean syllable, says as much as 3 letters


class _Kept(dict[int, str]):
    """For `str.translate`: what counts of each character."""

    def __missing__(self, point: int) -> str:
        folded = chr(point).casefold()
        self[point] = "".join(c for c in folded if unicodedata.category(c)[0] in "LMN")
        return self[point]


_KEPT = _Kept()


def hashes(side: Side, seed: int = 0) -> np.ndarray:
    """A hash of each sentence. This is slow: narrow the sentences down with `bags` first."""
    letters = (normalize(text).translate(_KEPT).encode() for text in side.text.to_pylist())
    return np.array([xxhash.xxh3_64_intdigest(text, seed) for text in letters], np.uint64)


def bags(side: Side) -> np.ndarray:
    """A hash of each sentence that ignores the order of its letters."""
    return side.words.sums(character_sums(side.words.distinct, _character_hash))


def sizes(side: Side) -> np.ndarray:
    return side.words.sums(character_sums(side.words.distinct, _size))


@cache
def _character_hash(character: str) -> int:
    return sum(xxhash.xxh3_64_intdigest(c.encode()) for c in character.translate(_KEPT))


def _size(character: str) -> int:
    kept = character.translate(_KEPT)
    return sum(IDEOGRAPH if unicodedata.east_asian_width(c) == "W" else 1 for c in kept)
