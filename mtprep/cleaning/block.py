"""What a cleaning rule looks at."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mtprep.words import Words


@dataclass(frozen=True)
class Side:
    language: str
    text: pa.Array  # as read
    words: Words  # normalised

    def take(self, rows: np.ndarray) -> "Side":
        return Side(self.language, self.text.take(rows), self.words.take(rows))


@dataclass(frozen=True)
class Block:
    src: Side
    tgt: Side

    def __iter__(self) -> Iterator[Side]:
        return iter((self.src, self.tgt))

    def __len__(self) -> int:
        return len(self.src.text)

    def take(self, rows: np.ndarray) -> "Block":
        return Block(self.src.take(rows), self.tgt.take(rows))
