"""Checks of single values. Each takes the option's name and value, and returns the value to use."""

import difflib
import inspect
import operator
import re
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import partial, wraps
from math import inf
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn, ParamSpec, TypeVar

from mtprep.errors import Error

P = ParamSpec("P")
R = TypeVar("R")
Check = Callable[[str, Any], Any]
# Of the call under way. One that is given with its default value still overrules a recipe.
given_keywords: ContextVar[frozenset[str]] = ContextVar("given_keywords")


def refuse(name: str, value: object, rule: str) -> NoReturn:
    raise Error(f"{name} must be {rule}, not {value!r}.")


def whole_number(name: str, value: Any, least: int, most: float = inf) -> int:
    try:
        whole = None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        whole = None
    if whole is None or whole < least:
        refuse(name, value, f"a whole number of at least {least}")
    if whole > most:
        refuse(name, value, f"at most {most:,}")
    return whole


def at_least(least: int, most: float = inf) -> Check:
    return partial(whole_number, least=least, most=most)


def number(name: str, value: Any, *, may_be_0: bool = False) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not 0 <= float(value) < inf or not (value or may_be_0):
        refuse(name, value, "a number of at least 0" if may_be_0 else "a number above 0")
    return float(value)


def rate(name: str, value: Any) -> float:
    if not isinstance(value, Real) or isinstance(value, bool) or not 0 <= float(value) <= 1:
        refuse(name, value, "a number from 0 to 1")
    return float(value)


def flag(name: str, value: Any) -> bool:
    """On or off. Text is refused, since "no" would count as on."""
    if value not in (True, False, None):
        refuse(name, value, "True or False")
    return bool(value)


def one_of(*choices: str) -> Check:
    def check(name: str, value: Any) -> str:
        if value not in choices:
            refuse(name, value, f"{', '.join(choices[:-1])} or {choices[-1]}")
        return value

    return check


def folder_path(name: str, value: Any) -> Path:
    if not isinstance(value, str | PathLike):
        refuse(name, value, "the path of a folder")
    return Path(value).expanduser()


def listed(value: Any) -> tuple[Any, ...]:
    """A sequence as a tuple; a string is a list with commas, as on the command line."""
    if isinstance(value, str):
        return tuple(map(str.strip, value.split(",")))
    return tuple(value) if isinstance(value, Iterable) else (value,)


def is_text(value: Any) -> bool:
    """Whether it is a string that UTF-8 can hold."""
    return isinstance(value, str) and not re.search("[\ud800-\udfff]", value)


def guess(name: str, known: Iterable[str]) -> str:
    """For a message about a name that is not known: the one that may have been meant."""
    near = difflib.get_close_matches(name, [*known], 1)
    return f" Did you mean {near[0]}?" if near else ""


def known_keywords(function: Callable[P, R]) -> Callable[P, R]:
    """Make a mistyped keyword an `Error` that lists the right ones, and note `given_keywords`."""

    @wraps(function)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> R:
        parameters = inspect.signature(function).parameters
        for name in sorted(keywords.keys() - parameters):
            known = [own for own in parameters if own not in ("self", "source")]
            raise Error(
                f"There is no option {name!r}.{guess(name, known)} The options are "
                f"{', '.join(known)}."
            )
        token = given_keywords.set(frozenset(keywords))
        try:
            return function(*arguments, **keywords)
        finally:
            given_keywords.reset(token)

    return checked
