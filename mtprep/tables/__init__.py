"""Labelled and sequence-to-sequence tables, on the same tokenizers and batching as a corpus."""

from mtprep.tables.arrays import from_arrays
from mtprep.tables.converting import write_tfrecords
from mtprep.tables.encoding import encode_table
from mtprep.tables.examples import Examples

__all__ = ["Examples", "encode_table", "from_arrays", "write_tfrecords"]
