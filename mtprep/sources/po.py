"""gettext catalogues: the confirmed translations."""

import codecs
import gettext
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import polib
import pyarrow as pa

from mtprep.errors import Error
from mtprep.options import Options
from mtprep.sources.files import File
from mtprep.sources.languages import direction, is_language, not_there
from mtprep.sources.lines import decode, whole_lines
from mtprep.sources.pairs import gathered

MAX_BYTES = 64 << 20  # the library holds a catalogue in memory, at many times its size
_UNCLOSED = re.compile(rb'(?m)^(msg|")(?!.*"[ \t\r]*$)')


def read(file: File, options: Options) -> Iterator[pa.RecordBatch]:
    catalogue = _parsed(file, _charset(file) or options.encoding)
    header = catalogue.metadata
    entries = [entry for entry in catalogue if entry.translated()]
    if not entries:
        raise Error(f"{file.shown} has no confirmed translations, only fuzzy or empty ones.")
    step = _direction(file, header, options.languages)
    forms = _forms(header.get("Plural-Forms", ""))
    pairs = ((texts[::step], entry.linenum) for entry in entries for texts in _texts(entry, *forms))
    return gathered((src, tgt, line or 1) for (src, tgt), line in pairs)


def _direction(file: File, header: dict[str, str], languages: tuple[str, str]) -> int:
    """Messages are taken to be in English, unless the header or the languages rule that out."""
    original = header.get("X-Source-Language", "")
    named = re.search(
        r"([\w-]+)(/LC_MESSAGES/[^/]*|\.po)$", f"{file.path.parent.as_posix()}/{file.name}"
    )
    from_name = named[1] if named and is_language(named[1]) else ""
    translated = header.get("Language", "").partition("@")[0] or from_name
    step = direction((original or "en", translated), languages)
    if step < 0 and not original and not translated:
        raise Error(
            f"{file.shown} does not say whether its translations (msgstr) are in {languages[0]} or "
            f"in {languages[1]}. Name it for their language, such as {languages[0]}.po, or add "
            "Language to its header."
        )
    if step := step or direction((original, translated), languages):
        return step
    raise not_there(file.shown, [original or "en", translated], languages)


def _texts(entry: polib.POEntry, one: int, many: int) -> list[tuple[str, str]]:
    if not entry.msgid_plural:
        return [(entry.msgid, entry.msgstr)]
    forms = entry.msgstr_plural
    pairs = [(entry.msgid, forms.get(one, "")), (entry.msgid_plural, forms.get(many, ""))]
    return pairs[:1] if one == many else pairs


def _forms(header: str) -> tuple[int, int]:
    """The numbers of the singular and plural forms. Arabic, for one, has zero's form first."""
    try:
        form = gettext.c2py(header.partition("plural=")[2].partition(";")[0])
        return form(1), form(3)
    except (ValueError, ZeroDivisionError):  # no rule, or a template's placeholder
        return 0, 1


def _charset(file: File) -> str | None:
    declared = re.search(rb"Content-Type:[^\n]*charset=([\w.:-]+)", next(file.chunks(), b""))
    try:
        return codecs.lookup(declared[1].decode()).name if declared else None
    except LookupError:  # a template says CHARSET
        return None


def _parsed(file: File, encoding: str | None) -> polib.POFile:
    # Given a string, the library would end lines at U+2028 and the like, so it gets a file.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "catalogue.po")
        with copy.open("wb") as out:
            for text, _, first in whole_lines(file, encoding):
                decode(text, file, first)
                if cut := _UNCLOSED.search(text):  # the library would drop its last letter
                    raise _invalid(file, first + text.count(b"\n", 0, cut.start()))
                out.write(text)
                if out.tell() > MAX_BYTES:
                    raise Error(f"{file.shown} is over the limit of 64 MiB for PO. Split it.")
            out.write(b'\nmsgid "end"\nmsgstr ""\n')  # it loses a last entry before a comment
        try:
            return polib.pofile(str(copy), encoding="utf-8")
        except OSError as error:
            if line := re.search(r"\(line (\d+)\)", str(error)):
                raise _invalid(file, int(line[1])) from error
            raise


def _invalid(file: File, line: int) -> Error:
    return Error(f"{file.shown}, line {line:,}: not valid PO. `msgfmt --check` tells more.")
