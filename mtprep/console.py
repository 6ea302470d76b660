"""Messages and progress on standard error, and users' text made safe for a terminal."""

import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

PATIENCE = 2.0  # seconds of work before progress appears
LOG_INTERVAL = 15.0  # seconds between progress lines where they cannot be redrawn

# Control characters, line separators, and the marks that reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_quiet = ContextVar("quiet", default=False)


def printable(text: str) -> str:
    r"""The text on one line, with whatever a terminal would act on spelled out.

    >>> print(printable("red\x1b[31m"))
    red\x1b[31m
    """
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(message: str) -> None:
    """Tell the user something, on standard error."""
    if not _quiet.get():
        print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


@contextmanager
def silenced(quiet: bool = True) -> Iterator[None]:
    """Hold back messages and progress in this block."""
    token = _quiet.set(quiet or _quiet.get())
    try:
        yield
    finally:
        _quiet.reset(token)


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yield the items, and count them on standard error once the work proves to be long."""
    redraw = sys.stderr.isatty() and not _quiet.get()
    due = time.monotonic() + PATIENCE
    drawn = ""
    try:
        for done, item in enumerate(items, 1):
            if time.monotonic() >= due and done != total:
                line = f"{label}: {done / total:.0%}" if total else f"{label}: block {done:,}"
                if redraw:
                    drawn = printable(line)
                    print(f"\r{drawn}", end="", file=sys.stderr, flush=True)
                else:
                    say(line)
                due = time.monotonic() + (0.1 if redraw else LOG_INTERVAL)
            yield item
    finally:
        if drawn:
            print("\r" + " " * len(drawn), end="\r", file=sys.stderr, flush=True)
