"""The bytes of a file, which may be compressed or lie in an archive. Nothing is extracted."""

import bz2
import io
import lzma
import os
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa
import xxhash
from isal import igzip, isal_zlib

from mtprep.errors import Error

CHUNK = 1 << 20
# Text packs about 3 to 1, and the wordiest XML about 30 to 1.
MAX_RATIO = 200
RATIO_FROM = 64 << 20  # unpacked bytes below which any ratio is allowed

_UNPACKERS: dict[str, Any] = {
    ".gz": igzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda packed: pa.CompressedInputStream(packed, "zstd"),
}
_SHORT_TARS = {".tgz": ".gz", ".tbz2": ".bz2", ".txz": ".xz"}
_FAILURES: tuple[Any, ...] = (
    OSError,
    EOFError,
    zlib.error,
    isal_zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
    pa.ArrowException,
)


@dataclass(frozen=True)
class File:
    path: Path  # absolute
    shown: str  # as the user would name it
    member: str | None = None  # its name inside the archive at `path`
    span: tuple[int, int] | None = None  # a tar member's offset and size

    @classmethod
    def at(cls, path: str | Path) -> "File":
        return cls(Path(os.path.expanduser(path)).absolute(), str(path))  # noqa: PTH111

    @property
    def name(self) -> str:
        """The last part of the name, without a compression suffix."""
        name = PurePosixPath(self.member or self.path.name)
        return name.stem if name.suffix.lower() in _UNPACKERS else name.name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def is_archive(self) -> bool:
        return self.suffix in (".zip", ".tar", *_SHORT_TARS)

    @property
    def is_packed(self) -> bool:
        return self.member is not None or self.name != self.path.name

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes, to be read from start to end."""
        with failures(self.shown), ExitStack() as stack:
            raw = stack.enter_context(self.path.open("rb"))
            stream = _unpacked(raw, self.path.name, stack)
            if self.span:
                offset, size = self.span
                skipped = _Metered(stream, raw, self.shown, offset)
                while skipped.read(CHUNK):
                    pass
                stream = _Metered(stream, raw, self.shown, size)
            elif self.member:
                archive = stack.enter_context(zipfile.ZipFile(raw))
                try:
                    stream = stack.enter_context(archive.open(self.member))
                except RuntimeError as error:  # a password, or a method that Python lacks
                    raise Error(f"Cannot read {self.shown}: {error}. Unpack it first.") from error
            stream = _unpacked(stream, self.member or "", stack)
            yield raw if stream is raw else _Metered(stream, raw, self.shown)

    def chunks(self) -> Iterator[bytes]:
        with self.open() as stream:
            while chunk := stream.read(CHUNK):
                yield chunk

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """A path to the unpacked bytes, for the formats that are not read from start to end."""
        if not self.is_packed:
            yield self.path
            return
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, f"unpacked{self.suffix}")
            with self.open() as stream, copy.open("wb") as out:
                shutil.copyfileobj(stream, out, CHUNK)
            yield copy

    def members(self) -> dict[PurePosixPath, "File"]:
        """An archive's regular files, by their names in it. Links are left out."""
        spans: dict[str, tuple[int, int] | None]
        if self.suffix == ".zip":
            with failures(self.shown), zipfile.ZipFile(self.path) as archive:
                spans = {item.filename: None for item in archive.infolist() if not item.is_dir()}
                unpacked = sum(item.file_size for item in archive.infolist())
                check_ratio(self.shown, unpacked, self.path.stat().st_size)
        else:
            with self.open() as stream:
                with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as tar:
                    regular = (item for item in tar if item.isreg() and not item.issparse())
                    spans = {item.name: (item.offset_data, item.size) for item in regular}
                    end = tar.offset
                while stream.read(CHUNK):  # the checksum comes last
                    pass
                # tarfile takes a cut between two members for the end, which is a block of zeros.
                if stream.tell() < end + tarfile.BLOCKSIZE:
                    raise EOFError("no end-of-archive mark")
        return {
            PurePosixPath(name): File(self.path, f"{self.shown}/{PurePosixPath(name)}", name, span)
            for name, span in spans.items()
        }


def fingerprint(files: Iterable[File]) -> str:
    """A digest of the files' content, as it lies on disk."""
    digest = xxhash.xxh3_128()
    hashed = set()
    for file in files:
        digest.update(ascii((file.member, file.suffix)).encode())
        if file.path not in hashed:
            hashed.add(file.path)
            with failures(file.shown), file.path.open("rb") as raw:
                while chunk := raw.read(CHUNK):
                    digest.update(chunk)
                digest.update(str(raw.tell()).encode())
    return digest.hexdigest()


def check_ratio(shown: str, unpacked: int, packed: int, allowed: int = RATIO_FROM) -> None:
    if unpacked > max(allowed, MAX_RATIO * packed):
        raise Error(
            f"{shown} unpacks to more than {MAX_RATIO} times its size, which no real text does. "
            "If you trust it, unpack it yourself and give the result."
        )


@contextmanager
def failures(shown: str) -> Iterator[None]:
    """Turn what the system and the unpacking libraries raise into an `Error`."""
    try:
        yield
    except MemoryError:
        raise
    except _FAILURES as error:
        if isinstance(error, OSError) and error.errno:
            raise Error(f"Cannot read {shown}: {error.strerror}.") from error
        raise damaged(shown, error) from error


def damaged(shown: str, cause: object) -> Error:
    return Error(
        f"{shown} is cut off, damaged or not what its name says ({cause}). Copy or fetch it again."
    )


def _unpacked(stream: Any, name: str, stack: ExitStack) -> Any:
    suffix = PurePosixPath(name).suffix.lower()
    unpacker = _UNPACKERS.get(_SHORT_TARS.get(suffix, suffix))
    return stack.enter_context(unpacker(stream)) if unpacker else stream


class _Metered(io.BufferedIOBase, IO[bytes]):
    """Unpacked bytes, held to the limit on their ratio, and to exactly `size` if that is given."""

    def __init__(self, stream: Any, raw: IO[bytes], shown: str, size: int | None = None) -> None:
        self._stream, self._raw, self._shown, self._size = stream, raw, shown, size
        self._done = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._done

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(lambda: self.read(CHUNK), b""))
        if self._size is not None:
            size = min(size, self._size - self._done)
        chunk = self._stream.read(size)
        if size and not chunk and self._size is not None:
            raise EOFError("it ends inside a member")
        self._done += len(chunk)
        check_ratio(self._shown, self._done, self._raw.tell())
        return chunk
