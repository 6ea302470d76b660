"""A side with nothing but whitespace."""

import numpy as np

from mtprep.cleaning.block import Block


def is_empty(block: Block) -> np.ndarray:
    return (block.src.words.rows.lengths == 0) | (block.tgt.words.rows.lengths == 0)
