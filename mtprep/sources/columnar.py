"""Parquet and Arrow files, and Arrow data in memory."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtprep.errors import Error
from mtprep.sources.arrays import offsets
from mtprep.sources.files import File, check_ratio
from mtprep.sources.lines import MAX_LINE
from mtprep.sources.table import RUN_ROWS, Rows, Selection, Table

Batches = Callable[[list[str]], Iterable[pa.RecordBatch]]  # with at least these columns


@contextmanager
def opened(file: File, *_: object) -> Iterator[list[Table]]:
    with file.on_disk() as path, pa.OSFile(str(path)) as stream:
        read = _parquet if file.suffix == ".parquet" else _arrow
        yield [table(file.shown, *read(stream, file.shown))]


def table(origin: str, schema: pa.Schema, batches: Batches) -> Table:
    paths = [path for field in schema for path in _leaves(field)]
    for name in schema.names:
        if schema.names.count(name) > 1:
            raise Error(f"{origin} has several columns called {name}. Rename or remove them.")

    def rows(selection: Selection) -> Iterator[Rows]:
        wanted = [paths[n] for n in selection.columns]
        first = 1
        for batch in batches([".".join(path) for path in wanted]):
            for start in range(0, len(batch), RUN_ROWS):
                run = batch.slice(start, RUN_ROWS)
                cells = [reduce(_child, path[1:], run[path[0]]) for path in wanted]
                if selection.as_text:
                    cells = [
                        _as_text(column, f"{origin}, column {'.'.join(path)}", first)
                        for column, path in zip(cells, wanted, strict=True)
                    ]
                yield Rows(cells, np.arange(first, first + len(run)))
                first += len(run)

    return Table(origin, "row", [[".".join(path) for path in paths]], rows, named=True)


def _parquet(stream: pa.NativeFile, shown: str) -> tuple[pa.Schema, Batches]:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    stored = sum(group.total_byte_size for group in groups)
    check_ratio(shown, stored, stream.size())
    # Long rows are read fewer at a time.
    rows = int(np.clip((4 << 20) * file.metadata.num_rows // max(stored, 1), 1, RUN_ROWS))

    def batches(columns: list[str]) -> Iterator[pa.RecordBatch]:
        return _metered(file.iter_batches(rows, columns=columns), shown, stream.size())

    return file.schema_arrow, batches


def _arrow(stream: pa.NativeFile, shown: str) -> tuple[pa.Schema, Batches]:
    """Arrow has a file format (Feather) and a stream format (Hugging Face's), under one suffix."""
    is_file = stream.read(6) == b"ARROW1"
    stream.seek(0)
    reader = pa.ipc.open_file(stream) if is_file else pa.ipc.open_stream(stream)
    batches = map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader
    return reader.schema, lambda _: _metered(batches, shown, stream.size())


def _metered(batches: Iterable[pa.RecordBatch], shown: str, size: int) -> Iterator[pa.RecordBatch]:
    unpacked = 0
    for batch in batches:
        batch.validate()
        unpacked += batch.nbytes
        check_ratio(shown, unpacked, size, 1 << 30)  # repeated cells are stored once
        yield batch


def _leaves(field: pa.Field) -> Iterator[tuple[str, ...]]:
    if pa.types.is_struct(field.type):
        yield from ((field.name, *path) for child in field.type for path in _leaves(child))
    else:
        yield (field.name,)


def _child(column: pa.StructArray, name: str) -> pa.Array:
    return pc.struct_field(column, [name])


def _as_text(column: pa.Array, where: str, first: int) -> pa.StringArray:
    if pa.types.is_nested(column.type):
        raise Error(f"{where} holds {column.type}, not text. Give one sentence a row.")
    try:
        text = column.cast(pa.string())
        text.validate(full=True)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise Error(f"{where} is not UTF-8 text, from about row {first:,}: {error}") from error
    text = text.fill_null("") if text.null_count else text
    if len(long := np.flatnonzero(np.diff(offsets(text)) > MAX_LINE)):
        raise Error(f"{where}, row {first + long[0]:,}: over the limit of {MAX_LINE >> 20} MiB.")
    return text
