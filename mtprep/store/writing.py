"""Replacing a prepared folder's contents so that it is always the whole old or the whole new."""

import contextlib
import os
import re
import secrets
import shutil
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import filelock
import xxhash

from mtprep.errors import Error
from mtprep.store.manifest import NAME, TOKENIZER, Manifest, read_manifest
from mtprep.tokenizers.vocabulary import Vocabulary

LOCK = ".mtprep.lock"

WORK = "work"
_DATA = re.compile(r"mtprep-[0-9a-f]{12}")


@dataclass
class Folder:
    """An output folder that this run alone may write to."""

    path: Path
    manifest: Manifest | None
    _flusher: threading.Thread | None = field(default=None, init=False)

    def new_draft(self) -> Path:
        """An empty subfolder, which no reader sees until `commit`."""
        draft = _new_data(self.path.resolve())
        (draft / WORK).mkdir(parents=True)
        return draft

    def start_flushing(self, draft: Path) -> None:
        """Send the files written so far to the disk meanwhile, so that `commit` need not wait."""

        def flush_all(paths: list[Path]) -> None:
            with contextlib.suppress(OSError):  # commit flushes them again, and reports it
                for path in paths:
                    _flush(path)

        paths = sorted(draft.glob("*.arrow"))
        self._flusher = threading.Thread(target=flush_all, args=(paths,), daemon=True)
        self._flusher.start()

    def check_vocabulary(self, vocabulary: Vocabulary, overwrite: bool, reused: bool) -> None:
        """Refuse to replace a vocabulary by accident, or somebody else's file at all.

        Only one that is `reused` on request may come back with its two sides exchanged.
        """
        new = vocabulary.fingerprints
        same = [new, new[::-1]] if reused else [new]
        if self.manifest and self.manifest.vocabulary not in same and not overwrite:
            raise Error(
                f"{self.path} holds another vocabulary, and a model that was trained with it "
                f"would be useless without it. To keep it, add --vocab {self.path}. "
                "To replace it, add --overwrite."
            )
        own = self._own_copies()
        for name, content in vocabulary.copies().items():
            path = self.path / name
            if name not in own and path.exists() and path.read_bytes() != content:
                raise Error(
                    f"{path} is not a file that mtprep wrote, so it is not replaced. To use it, "
                    f"give --vocab {self.path} and another -o. Otherwise move it away."
                )

    def commit(self, draft: Path, vocabulary: Vocabulary, **contents: Any) -> None:
        """Make the draft the folder's contents."""
        shutil.rmtree(draft / WORK)
        for stray in draft.glob("*.tmp"):  # from a worker that was killed
            stray.unlink()
        files = sorted(path for path in draft.rglob("*") if path.is_file())
        own, copies = self._own_copies(), vocabulary.copies()
        manifest = Manifest(
            data=draft.name,
            files={path.relative_to(draft).as_posix(): path.stat().st_size for path in files},
            vocabulary=vocabulary.fingerprints,
            copies={
                name: _digest(content)
                for name, content in copies.items()
                if name in own or not (self.path / name).exists()
            },
            **contents,
        )
        if self._flusher:
            self._flusher.join()
        for path in (*files, draft / TOKENIZER, draft):
            _flush(path)
        # Between these steps a copy may be missing, but it never belongs to another vocabulary.
        for name in own:
            if own[name] != manifest.copies.get(name):
                (self.path / name).unlink()
        self._place(NAME, manifest.as_bytes(), draft)
        self.manifest = manifest
        _flush(self.path)
        self.restore_copies(vocabulary)

    def restore_copies(self, vocabulary: Vocabulary) -> None:
        assert self.manifest
        for name, content in vocabulary.copies().items():
            if name in self.manifest.copies and not (self.path / name).exists():
                self._place(name, content, self.path / self.manifest.data)

    def _place(self, name: str, content: bytes, staging: Path) -> None:
        partial = staging / f"{name}.tmp"
        partial.write_bytes(content)
        _flush(partial)
        partial.replace(self.path / name)

    def _own_copies(self) -> dict[str, str]:
        """The copies that are still as mtprep wrote them."""
        copies = self.manifest.copies if self.manifest else {}
        paths = {name: self.path / Path(name).name for name in copies}
        return {
            name: digest
            for name, digest in copies.items()
            if paths[name].is_file() and _digest(paths[name].read_bytes()) == digest
        }


@contextlib.contextmanager
def writing(path: Path) -> Iterator[Folder]:
    """Lock the folder. Drafts that were not committed, by this run or a killed one, are removed."""
    created = [folder for folder in (path, *path.parents) if not folder.exists()]
    try:
        path.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(path / LOCK, timeout=0):
            folder = Folder(path, read_manifest(path))
            _sweep(path)
            try:
                yield folder
            finally:
                _sweep(path)
    except filelock.Timeout as error:
        raise Error(
            f"Another run is writing to {path}. Wait for it, or choose another -o."
        ) from error
    except OSError as error:
        if _elsewhere(error, path):
            raise
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise Error(f"Cannot write to {path}: {cause}. What it held is unchanged.") from error
    finally:
        with contextlib.suppress(OSError):
            if created and [entry.name for entry in path.iterdir()] in ([], [LOCK]):
                (path / LOCK).unlink(missing_ok=True)
                for empty in created:
                    empty.rmdir()


def save_vocabulary(draft: Path, vocabulary: Vocabulary) -> Path:
    folder = draft / TOKENIZER
    folder.mkdir()
    for name, content in vocabulary.files().items():
        (folder / name).write_bytes(content)
    return folder


def _elsewhere(error: OSError, folder: Path) -> bool:
    """Whether it is about another file, such as one that the user's generator or rule opens."""
    if not isinstance(error.filename, str | Path):
        return False
    file, own = (Path(os.path.realpath(path)) for path in (error.filename, folder))
    return not (file.is_relative_to(own) or own.is_relative_to(file))


def _sweep(path: Path) -> None:
    # The manifest on disk decides: Ctrl-C may have come just after it was replaced.
    manifest = read_manifest(path)
    for data in list(path.iterdir()):
        if _DATA.fullmatch(data.name) and not (manifest and data.name == manifest.data):
            # What cannot go now (on Windows, the files of an open corpus) goes in a later run.
            with contextlib.suppress(OSError):
                _remove(data)


def _remove(data: Path) -> None:
    """Delete mtprep's own files from a subfolder, and then the subfolder if it is empty."""
    if (data / WORK).exists():  # a draft: under a new name, tasks that still run cannot add to it
        data = data.rename(_new_data(data.parent))
    for own in (WORK, TOKENIZER):
        shutil.rmtree(data / own, ignore_errors=True)
    for file in (*data.glob("*.text.arrow"), *data.glob("*.ids.arrow"), *data.glob("*.tmp")):
        file.unlink()
    data.rmdir()


def _new_data(path: Path) -> Path:
    return path / f"mtprep-{secrets.token_hex(6)}"


def _flush(path: Path) -> None:
    if os.name == "nt" and path.is_dir():
        return  # Windows cannot open a folder
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _digest(content: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(content)
