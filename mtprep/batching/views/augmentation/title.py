"""Each Word Of Both Sides Starts With A Capital. Its other letters stay, as in NATO and don't."""

import numpy as np
import pyarrow as pa

from mtprep.arrays.ragged import Ragged
from mtprep.arrays.words import code_points, from_code_points, marked
from mtprep.batching.views.augmentation.block import Block, Texts, recased
from mtprep.batching.views.augmentation.upper import in_capitals

_SPACES = " \u00a0\u202f"  # with those that do not break, as after French quotation marks
_OPENING = "\"'([{¿¡«»‹›„“”‚‘"  # such marks stand before a word's first letter


def title(block: Block) -> Texts:
    return recased(block, titled)


def titled(texts: pa.Array, has_two_i: bool) -> pa.Array:
    points = code_points(texts)
    places = _first_letters(points)
    distinct, which = np.unique(points.values[places], return_inverse=True)
    capitals = code_points(in_capitals(pa.array(map(chr, distinct), pa.string()), has_two_i))
    return from_code_points(points.with_runs(places, capitals.take(which)))


def _first_letters(points: Ragged) -> np.ndarray:
    """The places of each word's first character, or of the one after its opening marks."""
    values = points.values
    begins_text = np.zeros(len(values) + 1, bool)  # the last stands for the end
    begins_text[points.offsets] = True

    def following(places: np.ndarray) -> np.ndarray:
        return places[~begins_text[places + 1]] + 1

    begins_word = begins_text[:-1].copy()
    begins_word[1:] |= np.logical_or.reduce([values[:-1] == ord(space) for space in _SPACES])
    first = np.flatnonzero(begins_word)
    second = following(first[marked(values[first], _OPENING.__contains__)])
    third = following(second[~marked(values[second], str.isalnum)])
    begins_word[second] = begins_word[third] = True
    return np.flatnonzero(begins_word)
