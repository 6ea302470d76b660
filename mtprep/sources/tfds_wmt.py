"""WMT through TFDS, with valid and test as they were published.

TFDS stores every split in the order of a hash, leaves the SGML sets escaped and drops pairs with
an empty side. So valid and test come from the published files wherever those are at hand.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa
from tensorflow_datasets.core.hashing import Hasher
from tensorflow_datasets.translate import wmt

from mtprep.options import SPLIT_ALIASES, Options
from mtprep.sources import tfds_downloads, tfds_records
from mtprep.sources.files import File
from mtprep.sources.pairs import gathered
from mtprep.sources.part import Part
from mtprep.sources.resolving import file_part
from mtprep.sources.segments import unescape


def is_wmt(builder: Any) -> bool:
    return isinstance(builder, wmt.WmtTranslate)


def parts(builder: Any, options: Options) -> list[Part]:
    """Each part fetches only what it needs: reading test does not download train."""
    year = builder.name.removesuffix("_translate")
    mirror = f"hf:wmt/{year}/{builder.builder_config.name}"
    downloads = tfds_downloads.for_builder(builder, mirror)
    language = builder.builder_config.language_pair[0]

    def train() -> Part:
        tfds_downloads.prepare(builder, downloads)
        return tfds_records.part(builder, "train", options)

    def published(subset: Any) -> Part:
        folder = downloads.fetch(subset.get_url(language)[0], extract=True)
        files = [File(folder / path, path) for path in subset.get_path(language)]
        forward = tfds_records.fields_of(builder, options)[0] == language
        return file_part(tuple(files if forward else files[::-1]), options)

    found = []
    for key, names in builder.subsets.items():
        split, subsets = str(key), [wmt.DATASET_MAP[name] for name in names]
        if split == "train":
            found.append(_deferred(train, split, tfds_records.origin(builder, split), "row"))
        elif (
            len(subsets) == 1
            and builder.is_prepared()
            and not downloads.at_hand(subsets[0].get_url(language)[0])
        ):
            stored = tfds_records.part(builder, split, options)
            escaped = subsets[0].get_path(language)[0].endswith(".sgm")
            found.append(replace(stored, read=partial(_in_order, stored, split, names[0], escaped)))
        else:
            for subset in subsets:
                origin = ", ".join(subset.get_path(language))
                found.append(_deferred(partial(published, subset), split, origin, "line"))
    return found


def _deferred(make: Callable[[], Part], split: str, origin: str, unit: str) -> Part:
    def fingerprint() -> str:
        digest = make().fingerprint
        assert digest is not None  # it is made of regular files
        return digest()

    name = SPLIT_ALIASES.get(split, split)
    return Part(name, origin, lambda: make().read(), fingerprint, unit, in_memory=True)


def _in_order(stored: Part, split: str, subset: str, escaped: bool) -> Iterator[pa.RecordBatch]:
    """Undo the shuffle. TFDS sorts by the hash of `subset/file/line`, salted with the split."""
    rows = [row for block in stored.read() for row in block.to_pylist()]
    hasher = Hasher(split)
    lines = sorted(range(len(rows)), key=lambda line: hasher.hash_key(f"{subset}/0/{line}"))
    text = (lambda raw: unescape(raw.strip())) if escaped else str
    in_order = sorted(zip(lines, rows, strict=True), key=lambda entry: entry[0])
    return gathered((text(row["src"]), text(row["tgt"]), line + 1) for line, row in in_order)
