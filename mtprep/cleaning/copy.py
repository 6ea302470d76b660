"""A target that is its source again, ignoring case, punctuation and spacing."""

import numpy as np

from mtprep.cleaning.block import Block
from mtprep.cleaning.letters import bags, hashes, sizes

THRESHOLD = 15  # letters and digits; a name or a term is often its own translation


def is_copy(block: Block, threshold: float) -> np.ndarray:
    copied = bags(block.src) == bags(block.tgt)
    suspects = block.take(np.flatnonzero(copied))
    same = hashes(suspects.src) == hashes(suspects.tgt)
    copied[copied] = same & (sizes(suspects.src) > threshold)
    return copied
