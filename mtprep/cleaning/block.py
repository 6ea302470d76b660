"""What a cleaning rule looks at."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtprep.words import Words

Fitted = dict[str, np.ndarray]  # what a rule learned from a sample: flat arrays, by name
NOTES = "notes"  # the name of the array, if any, that holds sentences for the user


@dataclass(frozen=True)
class Side:
    language: str
    text: pa.Array  # as read
    words: Words  # normalised

    def take(self, rows: np.ndarray) -> "Side":
        return Side(self.language, self.text.take(rows), self.words.take(rows))

    def has_word(self, pattern: str) -> np.ndarray:
        """Which sentences have a word in which an RE2 pattern is found."""
        matches = pc.match_substring_regex(self.words.distinct, pattern)
        return self.words.sums(matches.to_numpy(zero_copy_only=False)) > 0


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
