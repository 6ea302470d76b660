"""Training pairs that are in a test set, ignoring case, punctuation and spacing."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from mtprep.cleaning import letters
from mtprep.cleaning.block import Block
from mtprep.cleaning.duplicate import among, scrambled

STOCK_PHRASE = 20  # letters and digits; "Thank you very much." has 16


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
                side_bags.append(letters.bags(side))
            pairs, *sides = _keys(block)
            keys.append(pairs)
            for side_keys, side in zip(sides, block, strict=True):
                keys.append(side_keys[letters.sizes(side) > stock_phrase])
        return cls(
            tuple(np.unique(np.concatenate(b)) for b in bags), np.unique(np.concatenate(keys))
        )

    def overlaps(self, block: Block) -> np.ndarray:
        found = np.zeros(len(block), bool)
        if len(self.keys):
            by_side = [
                among(letters.bags(side), bags) for side, bags in zip(block, self.bags, strict=True)
            ]
            suspects = np.union1d(*by_side)
            for keys in _keys(block.take(suspects)):
                found[suspects[among(keys, self.keys)]] = True
        return found


def _keys(block: Block) -> list[np.ndarray]:
    """Exact hashes of each pair, each source and each target."""
    src, tgt = (letters.hashes(side, seed) for seed, side in enumerate(block))
    return [scrambled(src) + tgt, src, tgt]
