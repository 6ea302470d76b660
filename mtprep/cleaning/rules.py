"""The cleaning rules, and which of them a run uses."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from mtprep.cleaning import copy, garbled, language, markup, misaligned, numbers, ratio
from mtprep.cleaning.block import Block, Fitted
from mtprep.cleaning.empty import is_empty
from mtprep.cleaning.overlap import STOCK_PHRASE
from mtprep.errors import Error
from mtprep.options import SPLITS, Options

LEVELS = ("none", "basic", "strict")


@dataclass(frozen=True)
class Rule:
    name: str  # the reason that its pairs are dropped for
    level: str  # the first `--clean` level that has it
    drops: str  # for people
    # A mask of the block's pairs to drop. None for the rules that need the whole corpus or the
    # tokenizer, which the stages apply.
    judge: Callable[..., np.ndarray] | None = None
    threshold: float | None = None  # if there is one, `judge` gets it as a keyword
    # Learns from a sample of the distinct training pairs. `judge` gets the result as `fitted`.
    fit: Callable[[Block], Fitted] | None = None
    limits: tuple[float, float] = (0, math.inf)  # of the threshold


# A pair that several rules would drop counts for the first.
RULES = (
    Rule("malformed", "none", "a row that could not be read as a pair"),
    Rule("empty", "none", "a side has no text", is_empty),
    Rule("duplicate", "basic", "the same pair came earlier"),
    Rule("overlap", "basic", "the pair or a side is in a test set", threshold=STOCK_PHRASE),
    Rule("garbled", "strict", "a side was wrongly decoded", garbled.is_garbled),
    Rule("markup", "strict", "a side has tags or character references", markup.has_markup),
    Rule("copy", "strict", "the target is the source again", copy.is_copy, copy.THRESHOLD),
    Rule(
        "language", "strict", "a side is in another language",
        language.is_foreign, language.THRESHOLD, language.fit, limits=(0, 0.9),
    ),
    Rule(
        "ratio", "strict", "one side is far too long for the other",
        ratio.is_lopsided, ratio.THRESHOLD, ratio.fit, limits=(1, math.inf),
    ),
    Rule("numbers", "strict", "the sides have different numbers", numbers.disagree),
    Rule(
        "misaligned", "strict", "the sides do not translate each other",
        misaligned.is_misaligned, misaligned.THRESHOLD, misaligned.fit,
    ),
    Rule("too_long", "none", "a side has more than max_len ids"),
)  # fmt: skip


def chosen_rules(options: Options) -> dict[str, Rule]:
    """The rules of `--clean`, changed by `--rule`, in order. too_long stays the last."""
    built_in = {rule.name: rule for rule in RULES}
    own = {}
    for name, setting in options.rules.items():
        if callable(setting):
            if name in built_in or name in SPLITS:
                raise Error(f"Your rule needs another name: {name!r} is taken.")
            own[name] = Rule(name, "none", "your own rule", partial(_each_pair, setting))
        elif name not in built_in:
            raise Error(f"There is no rule {name!r}. The rules are {', '.join(built_in)}.")
        elif name == "malformed":
            raise Error("The rule malformed cannot be changed: such a row has no pair to keep.")
        elif not isinstance(setting, bool):
            if built_in[name].threshold is None:
                raise Error(
                    f"The rule {name} is on or off, and takes no value such as {setting!r}."
                )
            least, most = built_in[name].limits
            if not isinstance(setting, int | float) or not least <= setting <= most:
                span = f"from {least}" + (f" to {most}" if most < math.inf else "")
                raise Error(f"The rule {name} takes on, off or a number {span}, not {setting!r}.")
            built_in[name] = replace(built_in[name], threshold=setting)
    level = LEVELS.index(options.clean)
    ordered = [*built_in.values()]
    ordered[-1:-1] = own.values()
    return {
        rule.name: rule
        for rule in ordered
        if options.rules.get(rule.name, LEVELS.index(rule.level) <= level) is not False
    }


def _each_pair(drops: Callable[[str, str], Any], block: Block) -> np.ndarray:
    texts = (side.words.sentences().to_pylist() for side in block)
    return np.array([bool(dropped) for dropped in map(drops, *texts)], bool)
