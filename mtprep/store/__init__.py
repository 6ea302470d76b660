"""The prepared folder and its manifest."""

from mtprep.store.reading import load_vocabulary

__all__ = ["load_vocabulary"]
