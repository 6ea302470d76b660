"""How an option is declared: as a field of a group, from which its check and its flag follow."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, NamedTuple, Self

from mtprep.options.checks import Check, flag


class Declaration(NamedTuple):
    help: str
    check: Check | None
    metavar: str | None
    typed: type | None  # on the command line: str, int, float, bool, or list if it can be repeated
    flag: str | None  # where that is not its name with hyphens


def option(
    default: Any = MISSING,
    help: str = "",
    check: Check | None = None,
    metavar: str | None = None,
    *,
    typed: type | None = str,
    flag: str | None = None,
) -> Any:
    """A field. A value of None stands for the default, and is not checked."""
    declared = {"declared": Declaration(help, check, metavar, typed, flag)}
    if isinstance(default, dict):
        return field(default_factory=dict, metadata=declared)
    return field(default=default, metadata=declared)


def switch(help: str = "") -> Any:
    return option(False, help, flag, typed=bool)


@dataclass(frozen=True)
class Group:
    """The options of one stage. They are checked, and put in their one form, when it is made."""

    def __post_init__(self) -> None:
        for own in fields(self):
            value, check = getattr(self, own.name), own.metadata["declared"].check
            if value is None and own.default_factory is not MISSING:
                value = own.default_factory()
            elif value is None and own.default is not MISSING:
                value = own.default
            elif check:
                value = check(self.shown(own.name), value)
            object.__setattr__(self, own.name, value)

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        """From those of these values that are its own, such as a function's `locals()`."""
        return cls(**{own.name: values[own.name] for own in fields(cls) if own.name in values})

    @classmethod
    def declared(cls) -> dict[str, Declaration]:
        return {own.name: own.metadata["declared"] for own in fields(cls)}

    @classmethod
    def shown(cls, name: str) -> str:
        """An option as messages name it."""
        return cls.declared()[name].flag or f"--{name.replace('_', '-')}"
