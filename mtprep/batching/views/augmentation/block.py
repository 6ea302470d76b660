"""What a change is given, and what it may ask of a script."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtprep.languages import has_two_i
from mtprep.options.names import Direction

Texts = tuple[pa.Array, pa.Array]  # the sources and the targets

# Any letter but those of Latin, Greek, Cyrillic and Armenian.
_CASELESS_LETTER = r"[^\PL\x00-\x{58f}\x{1e00}-\x{1fff}]"
_OUTNUMBERING = 5  # a Chinese sentence can have more Latin letters, in names, than characters


class Block(NamedTuple):
    """Some pairs in one direction. What becomes of one must not depend on the others."""

    src: pa.Array
    tgt: pa.Array
    languages: Direction
    seeds: np.ndarray  # for each pair in this epoch and change


Change = Callable[[Block], Texts]


def each_text(change: Callable[[str], str], texts: pa.Array) -> pa.Array:
    return pa.array([*map(change, texts.to_pylist())], texts.type)


def has_few(letter: str, texts: pa.Array) -> np.ndarray:
    """Where letters of this pattern are absent, or no more than a quotation in another script."""
    is_few = ~pc.match_substring_regex(texts, letter).to_numpy(zero_copy_only=False)
    mixed = np.flatnonzero(~is_few)
    found, letters = (
        pc.count_substring_regex(texts.take(mixed), pattern).to_numpy()
        for pattern in (letter, r"\pL")
    )
    is_few[mixed] = found * _OUTNUMBERING < letters - found
    return is_few


def where(is_changed: np.ndarray, new: Texts, block: Block) -> Texts:
    """The new text of some pairs, and the others as they were."""
    return pc.if_else(is_changed, new[0], block.src), pc.if_else(is_changed, new[1], block.tgt)


def recased(block: Block, recase: Callable[[pa.Array, bool], pa.Array]) -> Texts:
    """Both sides or neither: a source without case cannot tell a model which case to write.

    `recase` also learns whether the language keeps a dotted and a dotless i apart.
    """
    has_case = has_few(_CASELESS_LETTER, block.src) & has_few(_CASELESS_LETTER, block.tgt)
    src_dots, tgt_dots = map(has_two_i, block.languages)
    return where(has_case, (recase(block.src, src_dots), recase(block.tgt, tgt_dots)), block)
