"""Streaming through XML in bounded memory. Nothing is fetched, and no entity is expanded."""

from collections.abc import Collection, Iterator
from typing import Any

from lxml import etree

from mtprep.errors import Error
from mtprep.sources.files import File
from mtprep.sources.lines import MAX_LINE

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_FEED = 1 << 16  # little enough for its elements to stay in the processor's cache
_LINE_BREAKS = {("type", "lb"), ("ctype", "lb"), ("subType", "xlf:lb")}  # TMX, XLIFF 1.2 and 2.0
_DELETED = "x-sdl-deleted"  # a tracked change in Trados

Element = Any  # lxml has no types


def elements(file: File, root: str, tags: Collection[str]) -> Iterator[Element]:
    """Each element with one of these names in any namespace, once it is complete.

    It is valid until the next is asked for. Its ancestors have their attributes.
    """
    parser = etree.XMLPullParser(
        events=["end"],
        tag=[f"{{*}}{tag}" for tag in tags],
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    waiting = 0  # bytes since the last such element
    try:
        for chunk in file.chunks():
            for start in range(0, len(chunk), _FEED):
                parser.feed(chunk[start : start + _FEED])
                element, waiting = None, waiting + _FEED
                for _, element in parser.read_events():
                    yield element
                if element is not None:
                    _forget_before(element)
                    element, waiting = None, 0
                if waiting > MAX_LINE:
                    raise Error(
                        f"{file.shown} goes on for more than the limit of {MAX_LINE >> 20} MiB "
                        f"without a whole <{next(iter(tags))}>. Is it the right file?"
                    )
        top = parser.close()
        yield from (element for _, element in parser.read_events())
    except etree.XMLSyntaxError as error:
        raise _not_xml(file, error) from error
    if name(top) != root:
        raise Error(f"{file.shown} starts with <{name(top)}>, where <{root}> is expected.")


def name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def line(element: Element) -> int:
    """Where the element starts. Past line 65,535, libxml2 tells where its first text ends."""
    number = element.sourceline
    return number if number < 65_535 else number - (element.text or "").count("\n")


def text(element: Element, file: File, codes: Collection[str] = ()) -> str:
    """An element's text, without what stands in the inline elements called `codes`."""
    pieces = [element.text or ""]
    for child in element:
        if child.tag is etree.Entity:
            raise Error(
                f"{file.shown}, line {element.sourceline:,}: the entity {child.text} is not "
                "expanded, for safety. Replace it with its text."
            )
        if name(child) == "cp":  # XLIFF's way to write a character that XML forbids
            pieces.append(_character(child.get("hex", "")))
        elif not _LINE_BREAKS.isdisjoint(child.items()):  # or two words would run together
            pieces.append("\n")
        elif name(child) not in codes and child.get("mtype") != _DELETED:
            pieces.append(text(child, file, codes))
        pieces.append(child.tail or "")
    return "".join(pieces)


def _character(digits: str) -> str:
    try:
        return chr(int(digits, 16)).encode().decode()
    except (ValueError, OverflowError):
        return "\N{REPLACEMENT CHARACTER}"


def _forget_before(element: Element) -> None:
    while (parent := element.getparent()) is not None:
        del parent[: parent.index(element)]
        element = parent


def _not_xml(file: File, error: etree.XMLSyntaxError) -> Error:
    if error.code in (etree.ErrorTypes.ERR_INVALID_ENCODING, etree.ErrorTypes.ERR_INVALID_CHAR):
        advice = (
            "If it is in another encoding than it declares, correct its first line, such as "
            '<?xml version="1.0" encoding="windows-1252"?>.'
        )
    elif "depth" in error.msg or "amplification" in error.msg or "XML_PARSE_HUGE" in error.msg:
        advice = "The limits are 256 levels of nesting, 10 MB of text in one piece, no entities."
    else:
        advice = "It may be empty, cut off or edited by hand."
    cause = error.msg.split(", line ")[0].split(", use XML_")[0].split(", try XML_")[0].strip()
    return Error(
        f"{file.shown}, line {error.lineno or 1:,}: cannot be read as XML ({cause}). {advice}"
    )
