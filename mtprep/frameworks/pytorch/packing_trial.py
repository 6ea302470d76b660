"""Whether a model keeps the pairs of a packed row apart. Only a trial can tell.

BLOOM and MPT ignore `position_ids`, and models such as Mamba carry a state along the row.
"""

from collections.abc import Callable
from typing import Any

import torch

from mtprep.errors import Error

FIRST_PAIRS, SECOND_PAIR = ([10, 11, 12, 13], [20, 21, 22, 23]), [30, 31]  # any ids will do
# What passes for rounding, as a share of the change without a border. It is not 0, since how a
# mixture of experts rounds depends on the row's other tokens.
ROUNDING = 0.05


def check_keeps_pairs_apart(logits_of: Callable[[dict[str, Any]], Any], name: str) -> None:
    """Change a row's first pair, and see what that does to the second."""

    def change(positions: list[int]) -> float:
        one, other = (_logits_of_second(logits_of, first, positions) for first in FIRST_PAIRS)
        return float((one - other).abs().max())

    first, second = len(FIRST_PAIRS[0]), len(SECOND_PAIR)
    with_border = change([*range(first), *range(second)])
    if with_border > ROUNDING * change([*range(first + second)]):
        raise Error(f"In a packed row, {name} lets a pair see those before it. Leave out pack.")


def _logits_of_second(
    logits_of: Callable[[dict[str, Any]], Any], first: list[int], positions: list[int]
) -> Any:
    row = {"input_ids": [first + SECOND_PAIR], "position_ids": [positions]}
    with torch.no_grad():
        logits = logits_of({name: torch.tensor(ids) for name, ids in row.items()})
    return logits[0, len(first) :].float()
