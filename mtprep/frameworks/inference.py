"""Sources for a model to translate, from a split or from raw text, and their batches."""

from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from mtprep.arrays.ragged import Ragged, joined
from mtprep.arrays.strings import from_utf8
from mtprep.batching.batches import Batches, Phase
from mtprep.batching.layouts import Layout
from mtprep.batching.limits import at_one_width, rows_up_to
from mtprep.batching.planning.plan import Step
from mtprep.batching.planning.planner import plan_batches
from mtprep.batching.views.pairs import Sequences
from mtprep.batching.views.variants import Variants
from mtprep.batching.views.view import Seats, Subset, View
from mtprep.errors import Error
from mtprep.options.batching import BatchOptions
from mtprep.options.checks import is_text, refuse
from mtprep.options.names import Direction, arrow, target_tag
from mtprep.options.reading import known_encoding
from mtprep.sources.monolingual import text_lines
from mtprep.store.contents import Contents
from mtprep.tokenizers.tags import Tagging

RawText = str | PathLike[str] | Iterable[str]


class Sources(NamedTuple):
    ids: Sequences  # with tags, and without markers
    places: np.ndarray  # the index that the user gets for each
    what: str  # for a message


def source_batches(
    contents: Contents, sources: Sources, layout: Layout, options: BatchOptions
) -> Batches:
    lengths, places = sources.ids.lengths.astype(np.int64), sources.places
    view: View[Ragged] = Seats([lengths + layout.src.count], sources.ids.take)
    if options.max_len:
        rows = rows_up_to(options.max_len, lengths + contents.markers[0].count, sources.what)
        view, places = Subset(view, rows), places[rows]
    plan = plan_batches(view.lengths, at_one_width(options, view.lengths, contents.max_len), "test")
    return Batches([Phase(plan, view)], partial(_with_places, layout, places))


def _with_places(
    layout: Layout, places: np.ndarray, steps: Sequence[Step], ids: Ragged
) -> list[Any]:
    return [*zip(layout.sources(steps, ids), (places[step.rows] for step in steps), strict=True)]


def of_variants(contents: Contents, variants: Variants) -> Ragged:
    """A stored prompt can depend on how its answer begins, so prompts are made anew."""
    seats, prompts = np.arange(len(variants)), contents.vocabulary.prompts
    if prompts is None:
        return variants.tagged_ids(seats)[0]
    text = variants.text(seats)[0]
    src = from_utf8(text.values, text.offsets)
    return variants.originals.by_direction(
        variants.rows, lambda places, direction: [prompts.alone(src.take(places), direction)]
    )[0]


def of_text(
    contents: Contents, text: RawText, encoding: str | None, tag: str | None, direction: Any
) -> Sources:
    """A row for each line, as the folder's sources are encoded."""
    vocabulary, lines = contents.vocabulary, _lines(text, encoding)
    way = _direction(contents, direction)
    if tag is not None and tag not in [*vocabulary.src.tags]:
        known = ", ".join(own for own in vocabulary.src.tags if "<spare" not in own) or "none"
        raise Error(f"The vocabulary has no tag {tag!r}. It has {known}.")
    tags = [target_tag(way[1])] * vocabulary.has_target_tags + ([] if tag is None else [tag])
    prompts = vocabulary.prompts
    encode = partial(prompts.alone, direction=way) if prompts else vocabulary.src.encode_arrow
    ids = joined(Tagging(vocabulary).heads(way, tags)[0], Ragged.concatenate([*map(encode, lines)]))
    if not len(ids):
        raise Error("text has no line to make batches of.")
    return Sources(ids, np.arange(len(ids)), "lines")


def _lines(text: Any, encoding: str | None) -> Iterable[pa.Array]:
    if isinstance(text, str | PathLike):
        with suppress(OSError, ValueError):  # a long sentence is no name that a file can have
            if (path := Path(text).expanduser()).exists():
                return text_lines(path, encoding and known_encoding("encoding", encoding))
        raise Error(f"There is no file {str(text)[:200]!r}. Give a sentence in a list.")
    if (
        not isinstance(text, Iterable)
        or isinstance(text, Mapping | Set)
        or hasattr(text, "columns")
    ):
        raise Error(f"text takes a file, or sentences in an order, not a {type(text).__name__}.")
    lines = list(text)
    for place, line in enumerate(lines):
        if not is_text(line):
            refuse(f"Item {place:,} of text", line, "a string")
    return [pa.array([line.rstrip("\r\n") for line in lines], pa.large_string())]


def _direction(contents: Contents, given: Any) -> Direction:
    known = {arrow(section.direction): section.direction for section in contents.sections}
    if given is None and len(known) == 1:
        return next(iter(known.values()))
    name = ">".join(map(str, given)) if isinstance(given, tuple | list) else str(given)
    name, spoken = name.replace(" ", ""), contents.vocabulary.many_languages
    src, _, tgt = name.partition(">")
    is_zero_shot = src != tgt and src in spoken and any(tgt == own for _, own in known.values())
    if name not in known and not is_zero_shot:
        refuse("direction", given, f"one of {', '.join([*known][:20])}")
    return src, tgt
