"""Two columns of a table as pairs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtprep import console
from mtprep.errors import Error
from mtprep.options import Options
from mtprep.sources import headers, tables
from mtprep.sources.languages import Match, side_of
from mtprep.sources.pairs import block
from mtprep.sources.table import Rows


def read(source: Any, options: Options) -> Iterator[pa.RecordBatch]:
    """The pairs of a table: a `File`, or a table in memory."""
    with tables.opened(source, options.encoding, options.quotes, options.sheet) as found:
        chosen = [(table, s) for table in found if (s := headers.select(table, options))]
        if not chosen:
            raise headers.no_telling(max(found, key=lambda table: len(table.head)), options)
        if chosen[1:]:
            names = "; ".join(table.origin for table, _ in chosen)
            raise Error(f"Several sheets could hold the pairs ({names}). Choose one with --sheet.")
        table, selection = chosen[0]
        labels = [] if options.columns else headers.language_columns(table, selection)
        others: set[tuple[str, str]] = set()
        count = 0
        for rows in tables.checked(
            table, selection._replace(columns=[*selection.columns, *labels])
        ):
            pairs = _block(_directed(rows, options, others) if labels else rows)
            count += len(pairs)
            yield pairs
        if others:
            listed = ", ".join(sorted("-".join(other) for other in others)[:10])
            if not count:
                raise Error(f"{table.origin} has rows for {listed} only. Check --src and --tgt.")
            console.say(f"Not used in {table.origin}: the rows for {listed}")
        if not count:
            raise Error(f"{table.origin} is empty: there is no pair to read.")


def _directed(rows: Rows, options: Options, others: set[tuple[str, str]]) -> Rows:
    """Rows that name their own languages, turned the way asked for. Notes other languages."""
    first, second, *labels = rows.cells
    sides = []  # for both columns, each row's side, or -1
    for stated, column in enumerate(labels):
        coded = column.dictionary_encode()
        matches = (
            side_of(label, options.languages) if label.strip() else Match(stated, 0)
            for label in coded.dictionary.to_pylist()
        )
        known = np.array([match.side if match else -1 for match in matches], int)
        sides.append(known[coded.indices.to_numpy()])
    ours, turned = (sides[0] + sides[1] == 1), sides[0] == 1
    others.update(zip(*(column.filter(~ours).to_pylist() for column in labels), strict=True))
    cells = [pc.if_else(turned, b, a).filter(ours) for a, b in [(first, second), (second, first)]]
    return Rows(cells, rows.numbers[ours], rows.malformed)


def _block(rows: Rows) -> pa.RecordBatch:
    pairs = block(rows.cells[0], rows.cells[1], rows.numbers)
    if not rows.malformed:
        return pairs
    texts = pa.array(rows.malformed.values(), pa.string())
    lines = np.array(list(rows.malformed))
    bad = block(texts, pa.repeat("", len(texts)), lines, np.ones(len(texts), bool))
    return pa.concat_batches([pairs, bad]).sort_by("line")
