"""Anything that holds parallel text, as blocks of pairs."""

from mtprep.sources.part import Part
from mtprep.sources.reading import blocks, read_pairs
from mtprep.sources.resolving import FilePair, resolve

__all__ = ["FilePair", "Part", "blocks", "read_pairs", "resolve"]
