"""Text in one language, as pairs whose other side is empty."""

import glob
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from mtprep.errors import Error
from mtprep.sources.blocks import block
from mtprep.sources.formats.registry import FORMATS
from mtprep.sources.io import not_text
from mtprep.sources.io.files import File, fingerprint
from mtprep.sources.io.lines import read_lines
from mtprep.sources.part import Part

MONOLINGUAL = "monolingual"  # its split


def monolingual_parts(pattern: str, side: int, encoding: str | None) -> list[Part]:
    """A part for each plain or compressed text file that a path or a pattern names."""
    path = Path(pattern).expanduser()
    names = [pattern] if path.exists() else sorted(glob.glob(str(path)))  # noqa: PTH207
    if not names:
        raise Error(f"There is no file {pattern}.")
    files = [*map(_text_file, names)]
    return [
        Part(
            MONOLINGUAL,
            file.shown,
            partial(_read, file, side, encoding),
            partial(fingerprint, [file]),
            uses=("encoding",),
        )
        for file in files
    ]


def text_lines(path: Path, encoding: str | None) -> Iterator[pa.Array]:
    """The lines of a plain or compressed text file, in blocks."""
    return _lines(_text_file(str(path)), encoding)


def _text_file(name: str) -> File:
    file = File.at(name)
    if not file.path.is_file() or file.is_archive or file.suffix in FORMATS.keys() - {".txt"}:
        raise Error(f"{file.shown} is no text file. Give one with a sentence on each line.")
    return file


def _lines(file: File, encoding: str | None) -> Iterator[pa.Array]:
    for number, lines in enumerate(read_lines(file, encoding)):
        if not number:
            not_text.refuse_layout(file, lines, "")
        yield lines


def _read(file: File, side: int, encoding: str | None) -> Iterator[pa.RecordBatch]:
    done = 0
    for lines in _lines(file, encoding):
        sides = [pa.repeat("", len(lines))] * 2
        sides[side] = lines
        yield block(sides[0], sides[1], np.arange(len(lines)) + done + 1)
        done += len(lines)
