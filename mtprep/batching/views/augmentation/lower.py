"""Both sides without capitals."""

import pyarrow as pa
import pyarrow.compute as pc

from mtprep.batching.views.augmentation.block import Block, Texts, recased
from mtprep.tokenizers.word_once import lowercased


def lower(block: Block) -> Texts:
    return recased(block, _in_small_letters)


def _in_small_letters(texts: pa.Array, has_two_i: bool) -> pa.Array:
    if has_two_i:
        texts = pc.replace_substring(pc.replace_substring(texts, "I", "ı"), "İ", "i")
    return lowercased(texts, normalised=False)
