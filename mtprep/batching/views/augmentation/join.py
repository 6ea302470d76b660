"""Two neighbouring pairs of one corpus as one, so that a model also sees longer input."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_UNSPACED_END = "[\u2e80-\u9fff\uff00-\uffef]$"  # Chinese and Japanese


def may_lead(places: np.ndarray, sizes: np.ndarray, epoch: int) -> np.ndarray:
    """Which pairs may take in the next, by their places in corpora of these sizes.

    It is every other pair, so that none is wanted twice, and the others in the next epoch.
    """
    return (places % 2 == epoch % 2) & (places + 1 < sizes)


def run_together(firsts: pa.Array, seconds: pa.Array) -> pa.Array:
    between = pc.if_else(pc.match_substring_regex(firsts, _UNSPACED_END), "", " ")
    return pc.binary_join_element_wise(firsts, seconds, between.cast(firsts.type))
