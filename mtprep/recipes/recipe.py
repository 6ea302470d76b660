"""A recipe, checked. docs/recipes.md says what its keys mean."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from mtprep.errors import Error
from mtprep.options.checks import guess
from mtprep.options.corpus import Options
from mtprep.options.mixture import Mixing
from mtprep.options.names import Direction

Table = dict[str, Any]  # a recipe as TOML or the user gives it


@dataclass(frozen=True)
class Files:
    """A source of aligned files with any names, one for each language."""

    by_language: Mapping[str, Any]


@dataclass(frozen=True)
class Entry:
    """A corpus or a set."""

    split: str
    name: str  # "" where the user gave none
    source: Any
    key: str = ""  # where it stands in a recipe, for messages
    own: Mapping[str, Any] = field(default_factory=dict)  # its reading and cleaning options
    tag: str | None = None
    repeat: float = 1
    languages: tuple[str, ...] = ()  # those that it has, in the order of its columns
    directions: tuple[Direction, ...] = ()  # the only ones that it is for


@dataclass(frozen=True)
class Recipe:
    options: Options  # with many languages, its `src` and `tgt` are those of the first direction
    asked: frozenset[str]  # the options that were given, and not left to their defaults
    entries: tuple[Entry, ...]
    replaced: frozenset[str]  # the splits that are given, so that no corpus's own is read
    exclude: Any
    monolingual: Mapping[str, list[str]]  # by language
    languages: tuple[str, ...]  # empty, unless there are many
    directions: tuple[Direction, ...]
    mixing: Mixing
    spare_tags: int
    drawn_as: str | None  # a folder whose drawn pairs stay held out
    table: Table  # what all this was read from
    is_written: bool  # by the user, as a recipe

    @property
    def has_target_tags(self) -> bool:
        """Whether a sentence has the same ids in every direction, and a tag says which is meant."""
        return bool(self.languages) and not self.options.template


@contextmanager
def at_key(key: str) -> Iterator[None]:
    """Say where in the recipe an error in this block lies."""
    try:
        yield
    except Error as error:
        if key:
            error.args = (f"In the recipe, {key}: {error}",)
        raise


def refuse_unknown(
    table: Mapping[str, Any], known: Collection[str], where: str, advice: Mapping[str, str] = {}
) -> None:
    """`advice` is for keys that belong elsewhere."""
    for key in table:
        if key not in known:
            listing = f"{guess(str(key), known)} The keys here are {', '.join(known)}."
            with at_key(f"{where}{key}"):
                raise Error(f"There is no such key.{advice.get(key, listing)}")
