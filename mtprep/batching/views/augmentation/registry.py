"""The changes by name, and which pairs each falls on."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from mtprep.batching.views.augmentation.block import Change
from mtprep.batching.views.augmentation.lower import lower
from mtprep.batching.views.augmentation.no_final_punctuation import no_final_punctuation
from mtprep.batching.views.augmentation.own_function import by_function
from mtprep.batching.views.augmentation.title import title
from mtprep.batching.views.augmentation.typos import typos
from mtprep.batching.views.augmentation.upper import upper
from mtprep.errors import Error
from mtprep.options.checks import guess
from mtprep.options.variation import JOIN, Augment

CASINGS: dict[str, Change] = {"upper": upper, "title": title, "lower": lower}
# In the order in which they are made, after `join` and before the user's functions.
CHANGES: dict[str, Change] = {
    "no_final_punctuation": no_final_punctuation,
    **CASINGS,
    "typos": typos,
}


class Chance(NamedTuple):
    """A change falls on the pairs whose draw is above `low` and at most `high`."""

    change: Change
    draw: str  # the casings share one, since a pair can have only one of them
    low: float
    high: float


def recases(augment: Augment) -> bool:
    return any(augment.get(name) for name in CASINGS)


def chances(augment: Augment) -> Iterator[Chance]:
    known = [JOIN, *CHANGES]
    for name in augment:
        if isinstance(name, str) and name not in known:
            raise Error(
                f"augment has no change {name!r}.{guess(name, known)} It has {', '.join(known)}, "
                "and in Python takes a function in place of a name."
            )
    cased = 0.0
    for name, change in CHANGES.items():
        if name in CASINGS and name in augment:
            yield Chance(change, "case", cased, cased := cased + augment[name])
        elif name in augment:
            yield Chance(change, name, 0, augment[name])
    if round(cased, 9) > 1:
        raise Error(
            f"The rates of upper, title and lower add up to {cased:g}. A pair gets one of them at "
            "most, so their sum cannot be over 1."
        )
    for n, function in enumerate(own for own in augment if not isinstance(own, str)):
        yield Chance(partial(by_function, function), f"function {n}", 0, augment[function])
