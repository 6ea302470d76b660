"""How a corpus is read."""

import codecs
import re
from dataclasses import MISSING, dataclass
from typing import Any

from mtprep.errors import Error
from mtprep.options.checks import at_least, is_text, listed, one_of, refuse
from mtprep.options.declaring import Group, option, switch


def language_code(name: str, code: Any) -> str:
    if is_text(code) and re.search(r"\w[./\\]\w", code):
        raise Error(
            f"{name} takes a language code, and {code} looks like a file. Give two files as "
            "--src-file and --tgt-file (in Python, the source FilePair(a, b)), with their "
            "languages as --src and --tgt."
        )
    if not is_text(code) or not re.fullmatch(r"\w[\w-]*", code):
        refuse(name, code, "a language code such as de or pt-BR")
    return code


def _columns(name: str, given: Any) -> tuple[Any, ...]:
    columns = listed(given)
    if len(columns) != 2 or columns[0] == columns[1]:
        refuse(name, columns, "two columns, source first, such as de,en or 2,1")
    return columns


def _meta(name: str, given: Any) -> tuple[str, ...]:
    items = [item for one in listed(given) for item in listed(str(one))]
    names = [item.partition("=")[0].strip() for item in dict.fromkeys(items)]
    if not all(names) or len(set(names)) < len(names) or any(item.endswith("=") for item in items):
        refuse(name, given, "columns by name, or each as NAME=COLUMN, such as bicleaner=3")
    return tuple(dict.fromkeys(items))


def known_encoding(name: str, encoding: Any) -> str:
    try:
        codecs.lookup(encoding)
    except (LookupError, TypeError):
        refuse(name, encoding, "an encoding that Python knows, such as cp1252")
    return encoding


@dataclass(frozen=True)
class Reading(Group):
    src: str = option(MISSING, "The source language, such as de.", language_code, "LANG")
    tgt: str = option(MISSING, "The target language, such as en.", language_code, "LANG")
    limit: int | None = option(
        None, "Read only the first N training pairs.", at_least(1), "N", typed=int
    )
    columns: tuple[str | int, str | int] | None = option(
        None, "A table's two columns, by name or by number from 1.", _columns, "SRC,TGT"
    )
    meta: tuple[str, ...] = option(
        (),
        "A table's other columns, to store with each pair.",
        _meta,
        "NAME[=COLUMN],...",
        typed=list,
    )
    encoding: str | None = option(
        None, "The files' encoding, if not UTF-8.", known_encoding, "NAME"
    )
    quotes: str = option(
        "auto", "What quotes are in a CSV or TSV file: auto, syntax or text.",
        one_of("auto", "syntax", "text"), "HOW",
    )  # fmt: skip
    sheet: str | None = option(None, "A workbook's sheet.", lambda _, sheet: str(sheet), "NAME")
    allow_language: bool = switch("Go on although a side seems to be something else.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.src == self.tgt:
            raise Error(f"--src and --tgt are both {self.src}. Give each side a code of its own.")

    @property
    def languages(self) -> tuple[str, str]:
        return self.src, self.tgt

    @property
    def meta_columns(self) -> dict[str, str]:
        """For each name in `meta`, the column's name or number in the table."""
        parted = (item.partition("=") for item in self.meta)
        return {name.strip(): (column or name).strip() for name, _, column in parted}
