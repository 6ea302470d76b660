"""BOTH SIDES IN CAPITALS."""

import pyarrow as pa
import pyarrow.compute as pc

from mtprep.batching.views.augmentation.block import Block, Texts, each_text, recased


def upper(block: Block) -> Texts:
    return recased(block, in_capitals)


def in_capitals(texts: pa.Array, has_two_i: bool) -> pa.Array:
    """Python's, which unlike Arrow's make SS of ß."""
    return each_text(str.upper, pc.replace_substring(texts, "i", "İ") if has_two_i else texts)
