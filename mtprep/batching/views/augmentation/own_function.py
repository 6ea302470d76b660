"""A change that the user wrote."""

import numpy as np
import pyarrow as pa

from mtprep.batching.views.augmentation.block import Block, Texts
from mtprep.errors import Error
from mtprep.options.checks import is_text
from mtprep.options.variation import OwnChange


def by_function(function: OwnChange, block: Block) -> Texts:
    pairs = zip(block.src.to_pylist(), block.tgt.to_pylist(), block.seeds.tolist(), strict=True)
    changed = [_one_pair(function, *pair) for pair in pairs]
    src, tgt = (pa.array([pair[side] for pair in changed], block.src.type) for side in (0, 1))
    return src, tgt


def _one_pair(function: OwnChange, src: str, tgt: str, seed: int) -> tuple[str, str]:
    changed = function(src, tgt, np.random.default_rng(seed))
    if not isinstance(changed, tuple | list) or len(changed) != 2 or not all(map(is_text, changed)):
        name = getattr(function, "__name__", repr(function))
        raise Error(
            f"In augment, {name} must return the source and the target as two strings. For "
            f"{src[:60]!r} it gave {repr(changed)[:100]}."
        )
    return changed[0], changed[1]
