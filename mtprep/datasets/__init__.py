"""TFDS builders. Importing this package makes their names known to `tfds.load`."""

from mtprep.datasets.iwslt2017 import Iwslt2017

__all__ = ["Iwslt2017"]
