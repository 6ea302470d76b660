"""XLIFF 1.2 and 2.0: the source and target of each unit or segment."""

from collections.abc import Iterator

import pyarrow as pa

from mtprep import console
from mtprep.options import Options
from mtprep.sources import markup
from mtprep.sources.files import File
from mtprep.sources.languages import direction, not_there
from mtprep.sources.markup import Element
from mtprep.sources.pairs import gathered

_CODES = frozenset(["bpt", "ept", "it", "ph"])  # the original's formatting; <g> and <pc> hold text
_UNTRANSLATED = ("new", "needs-translation")


def read(file: File, options: Options) -> Iterator[pa.RecordBatch]:
    return gathered(_pairs(file, options))


def _pairs(file: File, options: Options) -> Iterator[tuple[str, str, int]]:
    others, found = set(), False
    for unit in markup.elements(file, "xliff", ["trans-unit", "unit"]):
        for segment in unit.findall("{*}segment") if markup.name(unit) == "unit" else [unit]:
            source, target = segment.find("{*}source"), segment.find("{*}target")
            if source is None:
                continue
            stated = (
                _stated(unit, "source-language", "srcLang"),
                _stated(unit, "target-language", "trgLang"),
            )
            own = [None if side is None else side.get(markup.XML_LANG) for side in (source, target)]
            labels = own[0] or stated[0], own[1] or stated[1]
            # The two should agree, but tools leave either of them stale.
            step = direction(labels, options.languages) or direction(stated, options.languages)
            if not step:
                others.add("-".join(filter(None, labels)))
                continue
            found = True
            for texts in _segments(segment, source, target, file):
                yield *texts[::step], markup.line(segment)  # type: ignore[misc]
    if others and not found:
        raise not_there(file.shown, others, options.languages)
    if others:
        console.say(f"Not used in {file.shown}: the units for {', '.join(sorted(others))}")


def _stated(unit: Element, *attributes: str) -> str:
    labels = (above.get(name) for above in unit.iterancestors() for name in attributes)
    return next(filter(None, labels), "")


def _segments(unit: Element, source: Element, target: Element, file: File) -> list[tuple[str, str]]:
    """A unit's text, sentence by sentence where version 1.2 marks the same ones on both sides."""
    if target is None:
        return [(markup.text(source, file, _CODES), "")]
    sides = [(source, target)]
    if (segmented := unit.find("{*}seg-source")) is not None:
        left, right = (
            {mark.get("mid"): mark for mark in side.iterfind(".//{*}mrk[@mtype='seg']")}
            for side in (segmented, target)
        )
        if left and left.keys() == right.keys():
            sides = [(left[key], right[key]) for key in left]
    pairs = [(markup.text(a, file, _CODES), markup.text(b, file, _CODES)) for a, b in sides]
    # Tools fill a target that is still to be translated with a copy of the source.
    pending = target.get("state") in _UNTRANSLATED or unit.get("state") == "initial"
    return [(a, "" if pending and a == b else b) for a, b in pairs]
