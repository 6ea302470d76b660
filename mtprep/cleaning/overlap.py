"""Training pairs that are in a test set, ignoring case, punctuation and spacing."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
import xxhash

from mtprep.cleaning.block import Block, Side
from mtprep.cleaning.duplicate import among, scrambled
from mtprep.words import character_sums, normalize

STOCK_PHRASE = 20  # letters and digits; "Thank you very much." has 16
IDEOGRAPH = 3  # a Chinese or Japanese character, or a Korean syllable, says as much as 3 letters


@dataclass(frozen=True)
class HeldOut:
    """Sorted hashes of the test sets' sentences."""

    bags: tuple[np.ndarray, ...]  # for each side: order-free, and cheap to take for a whole block
    keys: np.ndarray  # exact: of each pair, and of each side that is more than a stock phrase

    @classmethod
    def of(cls, blocks: Iterable[Block], stock_phrase: float) -> "HeldOut":
        nothing = np.zeros(0, np.uint64)
        bags, keys = ([nothing], [nothing]), [nothing]
        for block in blocks:
            for side_bags, side in zip(bags, block, strict=True):
                side_bags.append(_bags(side))
            pairs, *sides = _keys(block)
            keys.append(pairs)
            for side_keys, side in zip(sides, block, strict=True):
                size = side.words.sums(character_sums(side.words.distinct, _size))
                keys.append(side_keys[size > stock_phrase])
        return cls(
            tuple(np.unique(np.concatenate(b)) for b in bags), np.unique(np.concatenate(keys))
        )

    def overlaps(self, block: Block) -> np.ndarray:
        found = np.zeros(len(block), bool)
        if len(self.keys):
            by_side = [
                among(_bags(side), bags) for side, bags in zip(block, self.bags, strict=True)
            ]
            suspects = np.union1d(*by_side)
            for keys in _keys(block.take(suspects)):
                found[suspects[among(keys, self.keys)]] = True
        return found


class _Kept(dict[int, str]):
    """For `str.translate`: what counts of each character."""

    def __missing__(self, point: int) -> str:
        folded = chr(point).casefold()
        self[point] = "".join(c for c in folded if unicodedata.category(c)[0] in "LMN")
        return self[point]


_KEPT = _Kept()


def _keys(block: Block) -> list[np.ndarray]:
    """Exact hashes of each pair, each source and each target."""
    src, tgt = (
        np.array(
            [
                xxhash.xxh3_64_intdigest(normalize(text).translate(_KEPT).encode(), seed)
                for text in side.text.to_pylist()
            ],
            np.uint64,
        )
        for seed, side in enumerate(block)
    )
    return [scrambled(src) + tgt, src, tgt]


def _bags(side: Side) -> np.ndarray:
    return side.words.sums(character_sums(side.words.distinct, _character_hash))


@cache
def _character_hash(character: str) -> int:
    return sum(xxhash.xxh3_64_intdigest(c.encode()) for c in character.translate(_KEPT))


def _size(character: str) -> int:
    kept = character.translate(_KEPT)
    return sum(IDEOGRAPH if unicodedata.east_asian_width(c) == "W" else 1 for c in kept)
