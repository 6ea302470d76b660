"""What both samplers start from: stored ids, taken apart into their characters word by word.

They need no text, so a model's own normalisation is no concern of theirs.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numba import uint64

from mtprep.arrays.hashes import as_fraction, scrambled
from mtprep.arrays.kernels.compiling import filled, given, inner, step
from mtprep.arrays.ragged import Ragged
from mtprep.arrays.words import code_points
from mtprep.tokenizers.sentencepiece.bpe_encoding import LONGEST_WORD
from mtprep.tokenizers.sentencepiece.pieces import SPACE_MARK, Pieces

# What a sampling kernel takes first, and what it fills.
ROWS_AND_SPELLING = (
    *(given("int32"), given("int64"), given("uint64")),
    *(given("int32"), given("int64"), given("boolean")),
)
RESULT = filled("int32"), filled("int64")
_STRIDE = uint64(0x9E3779B97F4A7C15)  # between the numbers that one seed gives
_scrambled, _as_fraction = step(scrambled), step(as_fraction)


@dataclass(frozen=True)
class Spelling:
    letters: Ragged  # for each id, those of its characters; a byte or a special token stays whole
    starts_word: np.ndarray  # for each id, whether no piece can reach across its start

    @classmethod
    def of(cls, pieces: Pieces) -> "Spelling":
        points, is_normal = code_points(pieces.texts), pieces.are("NORMAL")
        singles = np.flatnonzero(is_normal & (points.lengths == 1))
        id_of_point = np.full(int(points.values.max()) + 1, -1, np.int32)
        id_of_point[points.gather(singles)] = singles
        letters = points.with_values(id_of_point[points.values])
        is_spelled = letters.with_values(letters.values < 0).sums() == 0
        whole = np.flatnonzero(~(is_normal & is_spelled & (letters.lengths <= LONGEST_WORD)))
        letters = letters.replace(whole, Ragged(whole.astype(np.int32), np.arange(len(whole) + 1)))
        has_space = pc.starts_with(pieces.texts, SPACE_MARK).to_numpy(zero_copy_only=False)
        crosses = pc.match_substring_regex(pieces.texts, f"(?s).{SPACE_MARK}").true_count > 0
        return cls(letters, has_space & (not crosses))

    def sampled(self, kernel: Any, ids: Ragged, seeds: np.ndarray, *own: Any) -> Ragged:
        """The rows as a kernel cuts them, which takes its `own` arguments in the middle."""
        ids = Ragged(*ids.for_kernel())
        most = int(ids.sums_of(self.letters.lengths).sum())
        values, offsets = np.empty(most, np.int32), np.zeros(len(ids) + 1, np.int64)
        spelling = *self.letters.for_kernel(), self.starts_word
        kernel(ids.values, ids.offsets, seeds, *spelling, *own, values, offsets)
        return Ragged(values[: offsets[-1]], offsets)


@step
def drawn(seed: int, number: int) -> float:
    """One of a seed's random numbers, above 0 and at most 1."""
    return _as_fraction(_scrambled(seed + uint64(number) * _STRIDE))


@inner
def word_at(ids: Any, start: int, end: int, bounds: Any, starts_word: Any) -> tuple[int, int]:
    """Where the word that starts here stops, and its letters. A very long one comes in parts."""
    stop, size = start, 0
    while stop < end:
        own = uint64(ids[uint64(stop)])
        longer = size + bounds[own + uint64(1)] - bounds[own]
        if size and (starts_word[own] or longer > LONGEST_WORD):
            break
        stop, size = stop + 1, longer
    return stop, size


@inner
def spell(ids: Any, start: int, stop: int, letters: Any, bounds: Any, word: Any) -> None:
    size = 0
    for at in range(start, stop):
        own = uint64(ids[uint64(at)])
        for letter in range(bounds[own], bounds[own + uint64(1)]):
            word[uint64(size)] = letters[uint64(letter)]
            size += 1
