"""IWSLT 2017's bilingual TED talks, from the archives that Hugging Face keeps."""

import os
import zipfile
from pathlib import Path
from typing import Any

import tensorflow_datasets as tfds

from mtprep.errors import Error
from mtprep.options import Options
from mtprep.sources.languages import side_of
from mtprep.sources.part import Part
from mtprep.sources.resolving import resolve
from mtprep.sources.tfds import IWSLT
from mtprep.sources.tfds_downloads import Downloads, data_dir

REPOSITORY = "IWSLT/iwslt2017"
VERSION = "1.0.0"
PAIRS = tuple(
    pair for code in ("de", "ar", "fr", "ja", "ko", "zh") for pair in (f"{code}-en", f"en-{code}")
)


def url(pair: str) -> str:
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    folder = f"data/2017-01-trnted/texts/{pair.replace('-', '/')}"
    return f"{hub}/datasets/{REPOSITORY}/resolve/main/{folder}/{pair}.zip"


def parts(pair: str | None, options: Options) -> list[Part]:
    """From the archive, or from what `tfds.load` built where only that is left."""
    pair = pair or "-".join(options.languages)
    if pair not in PAIRS:
        raise Error(f"{IWSLT} has no config {pair}. It has {', '.join(PAIRS)}.")
    matches = [side_of(code, options.languages) for code in pair.split("-")]
    if {match.side for match in matches if match} != {0, 1}:
        raise Error(f"Cannot find {options.src} and {options.tgt} in {IWSLT}/{pair}.")
    folder, built = data_dir() / "downloads", data_dir() / IWSLT / pair / VERSION
    downloads = Downloads(IWSLT, folder, folder / "manual")
    if built.is_dir() and not downloads.at_hand(url(pair)):
        from mtprep.sources import tfds_records

        return tfds_records.parts(tfds.builder_from_directory(built), options)
    return resolve(archive(pair, downloads), options)


def archive(pair: str, downloads: Downloads, manager: Any = None) -> Path:
    """The pair's archive: in the manual folder, or else downloaded."""
    if (manual := downloads.manual_dir / f"{pair}.zip").exists():
        return manual
    fetched = downloads.fetch(url(pair), manager=manager)
    # We know no checksum, so TFDS would keep a cut-off file or an error page for good.
    if not zipfile.is_zipfile(fetched):
        for kept in fetched, fetched.with_name(f"{fetched.name}.INFO"):
            kept.unlink(missing_ok=True)
        raise downloads.failure([url(pair)], "the download is cut off or is no zip archive.")
    return fetched
