"""Raw parallel text to training batches for machine translation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mtprep.errors import Error as Error
from mtprep.version import __version__ as __version__

if TYPE_CHECKING:
    from mtprep.corpus import Corpus as Corpus
    from mtprep.corpus import load as load
    from mtprep.pipeline import build_vocab as build_vocab
    from mtprep.pipeline import prepare as prepare

# Each name is imported on first use, so that `import mtprep` costs nothing.
_HOMES = {
    "Corpus": "corpus",
    "Examples": "tables",
    "FilePair": "sources",
    "build_vocab": "pipeline",
    "encode_table": "tables",
    "from_arrays": "tables",
    "load": "corpus",
    "load_tokenizers": "frameworks.tf_tokenizers",
    "make_batches": "frameworks.tf_stream",
    "mix": "mixing",
    "packed_masks": "batching",
    "prepare": "pipeline",
    "read_pairs": "sources",
    "read_tfrecords": "frameworks.tfrecords",
    "write_tfrecords": "tables",
}
__all__ = ["Error"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mtprep' has no attribute {name!r}")
    return getattr(import_module(f"mtprep.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
