"""Between NumPy, Python and Arrow. Arrow's own conversions would first import pandas."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa


def integers(values: np.ndarray) -> pa.Int64Array:
    buffer = pa.py_buffer(np.ascontiguousarray(values, np.int64))
    return pa.Array.from_buffers(pa.int64(), len(values), [None, buffer])


def booleans(values: np.ndarray) -> pa.BooleanArray:
    bits = pa.py_buffer(np.packbits(values, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(values), [None, bits])


def strings(texts: Sequence[str]) -> pa.StringArray:
    encoded = list(map(str.encode, texts))
    bounds = np.zeros(len(texts) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, encoded), np.int32, len(texts)), out=bounds[1:])
    data = pa.py_buffer(b"".join(encoded))
    return pa.StringArray.from_buffers(len(texts), pa.py_buffer(bounds), data)


def flags(values: pa.BooleanArray) -> np.ndarray:
    bits = np.unpackbits(np.frombuffer(values.buffers()[1], np.uint8), bitorder="little")
    return bits[values.offset : values.offset + len(values)].view(bool)


def offsets(values: pa.StringArray | pa.ListArray) -> np.ndarray:
    """Where each value starts and the last one ends, in the array's data."""
    stored = np.frombuffer(values.buffers()[1], np.int32, len(values) + 1, 4 * values.offset)
    return stored.astype(np.int64)


def containing(texts: pa.StringArray, marks: bytes) -> np.ndarray:
    """For each text, whether it has one of these ASCII marks."""
    bounds = offsets(texts)
    data = np.frombuffer(texts.buffers()[2] or b"", np.uint8)[: bounds[-1]]
    found = np.zeros(len(texts), bool)
    for mark in marks:
        found |= np.diff(np.searchsorted(np.flatnonzero(data == mark), bounds)) > 0
    return found
