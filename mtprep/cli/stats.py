"""`mtprep stats`."""

import json
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer

import mtprep
from mtprep.cli.source_options import Sources, arguments, with_source_options
from mtprep.console import say, silenced


@with_source_options
def stats(
    sources: Sources = None,
    *,
    as_json: Annotated[bool, typer.Option("--json", help="Print every number as JSON.")] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a page that opens offline.")
    ] = None,
    **options: Any,
) -> None:
    """Report on lengths, vocabulary, padding and cleaning. SOURCE may be a prepared folder."""
    with silenced(options.pop("quiet", False)):
        if html and (html.is_dir() or not html.parent.is_dir()):
            raise mtprep.Error(f"--html {html} must name a file in a folder that exists.")
        numbers = _statistics(sources or [], options)
        if html:
            from mtprep.reports.page import page

            html.write_text(page(numbers), "utf-8", "backslashreplace")
            say(f"Wrote {html}")
        if as_json:
            print(json.dumps(numbers))
        elif not html:
            from mtprep.reports.terminal import show

            show(numbers)


def _statistics(sources: list[str], options: dict[str, Any]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(prefix="mtprep-stats-") as folder, silenced():
        given = arguments(sources, {**options, "allow_slip": True})
        return mtprep.prepare(out=folder, **given).stats()
