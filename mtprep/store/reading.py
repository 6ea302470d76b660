"""Opening a prepared folder."""

from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TypeVar

import pyarrow as pa

from mtprep.errors import Error
from mtprep.options import SIDES, folder_path
from mtprep.store.arrow_files import read_batch
from mtprep.store.manifest import TOKENIZER, Manifest, read_manifest
from mtprep.store.shard import Shard, StoredSequences
from mtprep.tokenizers.vocabulary import Vocabulary

T = TypeVar("T")


@dataclass(frozen=True)
class Contents:
    """A prepared folder with all its files mapped, so that it outlives their replacement."""

    manifest: Manifest
    vocabulary: Vocabulary
    shards: list[Shard]

    @property
    def splits(self) -> dict[str, int]:
        return dict(self.manifest.counts["splits"])

    def sequences(self, fate: str) -> list[StoredSequences]:
        """Each side's ids for the pairs of one split, or of one reason for dropping."""
        rows = [shard.rows(fate) for shard in self.shards]
        return [StoredSequences([shard.ids(side) for shard in self.shards], rows) for side in SIDES]


def open_folder(path: Path) -> Contents:
    def contents(manifest: Manifest) -> Contents:
        data = path / manifest.data
        shards = [
            Shard(
                text=read_batch(data / f"{shard['name']}.text.arrow"),
                tokens=read_batch(data / f"{shard['name']}.ids.arrow"),
                origin=manifest.inputs[shard["input"]]["origin"],
                unit=manifest.inputs[shard["input"]]["unit"],
            )
            for shard in manifest.shards
        ]
        return Contents(manifest, Vocabulary.read(data / TOKENIZER), shards)

    return _read(path, contents, "")


def load_vocabulary(path: str | PathLike[str]) -> Vocabulary:
    """The vocabulary of a folder that `prepare` or `vocab` wrote."""
    folder = folder_path(path, "path")
    return _read(folder, lambda found: Vocabulary.read(folder / found.data / TOKENIZER), TOKENIZER)


def damage(path: Path, manifest: Manifest, prefix: str = "") -> str | None:
    """What is wrong with the files whose names start so, if anything."""
    for name, size in manifest.files.items():
        file = path / manifest.data / name
        if name.startswith(prefix):
            try:
                if (found := file.stat().st_size) != size:
                    return f"{file} has {found:,} bytes instead of {size:,}"
            except FileNotFoundError:
                return f"{file} is missing"
    return None


def _read(path: Path, read: Callable[[Manifest], T], prefix: str) -> T:
    while True:
        manifest = read_manifest(path)
        if manifest is None:
            found = "has no manifest.json" if path.exists() else "does not exist"
            raise Error(f"{path} {found}. Give a folder that `mtprep prepare` or `vocab` wrote.")
        problem = damage(path, manifest, prefix)
        if problem is None:
            try:
                return read(manifest)
            except (OSError, ValueError, KeyError, pa.ArrowException) as error:
                problem = str(error)
        if read_manifest(path) == manifest:  # otherwise it was replaced under us: read the new one
            raise Error(f"{path} is damaged: {problem}. Run `mtprep prepare` again.")
