"""The options that make a pair look different from epoch to epoch."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mtprep.errors import Error
from mtprep.options.checks import at_least, listed, rate, refuse
from mtprep.options.declaring import Group, option

if TYPE_CHECKING:
    from numpy.random import Generator

JOIN = "join"
OwnChange = Callable[[str, str, "Generator"], tuple[str, str]]
Augment = Mapping[Any, float]  # the rate of each change, by its name or its `OwnChange`
Sampling = float | tuple[float, float]


def _one_a_side(name: str, value: Any) -> tuple[float, ...]:
    sides = value if isinstance(value, tuple | list) else (value, value)
    if len(sides) != 2:
        refuse(name, value, "one number, or one for the source and one for the target")
    return tuple(rate(name, side) for side in sides)


def name_of(change: str | OwnChange) -> str:
    """The same in every process."""
    return change if isinstance(change, str) else getattr(change, "__name__", "a function")


def _rates(name: str, value: Any) -> Augment:
    if not isinstance(value, Mapping) or not all(isinstance(k, str) or callable(k) for k in value):
        refuse(name, value, 'a rate for each name or function, such as {"upper": 0.05}')
    for function in filter(callable, value):
        try:
            inspect.signature(function).bind("source", "target", None)
        except TypeError:
            raise Error(f"A function in {name} must take (src, tgt, generator).") from None
    return {
        change: rate(f"The rate of {name_of(change)} in {name}", own)
        for change, own in value.items()
    }


@dataclass(frozen=True)
class VariationOptions(Group):
    """`Batchable.batches` says what each means."""

    subword_sampling: tuple[float, float] = option((0.0, 0.0), check=_one_a_side)
    augment: Augment = option({}, check=_rates)
    seed: int = option(0, check=at_least(0))

    @classmethod
    def shown(cls, name: str) -> str:
        return name

    @property
    def varies(self) -> bool:
        return any(self.subword_sampling) or any(self.augment.values())

    @property
    def joins(self) -> bool:
        return bool(self.augment.get(JOIN))


def typed_sampling(text: str) -> tuple[float, ...]:
    """From `0.1` or `0.1,0`, as on a command line."""
    sides = [_typed("--subword-sampling", side) for side in listed(text)]
    return _one_a_side("--subword-sampling", sides if sides[1:] else sides[0])


def typed_rates(settings: Iterable[str]) -> dict[str, float]:
    """From settings such as `upper=0.05,typos=5%`."""
    rates: dict[str, float] = {}
    for setting in (one for several in settings for one in listed(several)):
        name, has_rate, rate = setting.lower().replace(" ", "").partition("=")
        if not has_rate:
            refuse("--augment", setting, "NAME=RATE, such as upper=0.05")
        value = _typed(f"The rate of {name}", rate)
        if rates.setdefault(name.replace("-", "_"), value) != value:
            raise Error(f"--augment {name} is given twice, with different rates. Give it once.")
    return rates


def _typed(name: str, text: str) -> float:
    try:
        return rate(name, float(text[:-1]) / 100 if text.endswith("%") else float(text))
    except ValueError:
        refuse(name, text, "a number from 0 to 1")
