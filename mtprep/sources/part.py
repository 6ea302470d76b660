"""What every source turns into: parts that yield blocks of text pairs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pyarrow as pa

BLOCK_BYTES = 16 << 20  # a block holds about this much text, both sides together

# Text is as read: unescaped by its format's rules, with no line end, and otherwise untouched.
# No column has nulls: a missing side is "".
BLOCK = pa.schema(
    [
        ("src", pa.string()),
        ("tgt", pa.string()),
        ("line", pa.int64()),  # where the pair starts in its file, counted from 1
        ("malformed", pa.bool_()),  # a row that could not be read as a pair; src holds its text
    ]
)


@dataclass(frozen=True)
class Part:
    """A run of pairs from one origin, for one split. Nothing is read until `read` is called."""

    split: str  # train, valid or test
    origin: str  # for people, such as "corpus/train.de, corpus/train.en"
    read: Callable[[], Iterator[pa.RecordBatch]]  # blocks with the schema BLOCK, in order
    # A digest of the content; None where there is no telling whether it has changed.
    fingerprint: Callable[[], str] | None = None
    unit: str = "line"  # what the `line` column counts: line or row
    # True where the pairs live in this process (a frame, a generator). Otherwise the part can
    # be pickled, holds absolute paths only, and may be read on another machine.
    in_memory: bool = False
