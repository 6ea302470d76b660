"""manifest.json: what a prepared folder holds. The format is described in docs/format.md."""

import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from mtprep.errors import Error

NAME = "manifest.json"
TOKENIZER = "tokenizer"  # the tokenizer's folder, within the data subfolder
FORMAT = 1


@dataclass(frozen=True)
class Manifest:
    data: str  # the subfolder with the tokenizer and the shards
    files: dict[str, int]  # the size of each file in it
    options: dict[str, Any]
    request: str | None  # a digest of the inputs and options; None if an input has none
    versions: dict[str, str]
    vocabulary: list[str]  # each side's fingerprint
    copies: dict[str, str]  # a digest of each file that was written beside the manifest
    inputs: list[dict[str, Any]] = field(default_factory=list)  # origin, split, unit, fingerprint
    shards: list[dict[str, Any]] = field(default_factory=list)  # name, input, pairs
    counts: dict[str, Any] = field(default_factory=dict)  # read, held_out, splits, dropped
    findings: dict[str, Any] = field(default_factory=dict)  # slips, words

    def as_bytes(self) -> bytes:
        return f"{json.dumps({'mtprep_format': FORMAT, **asdict(self)}, indent=1)}\n".encode()


def read_manifest(folder: Path) -> Manifest | None:
    """The folder's manifest, or None if it has none."""
    path = folder / NAME
    try:
        stored = json.loads(path.read_bytes())
        if stored["mtprep_format"] > FORMAT:
            raise Error(
                f"{folder} has format {stored['mtprep_format']}, and this mtprep reads up to "
                f"format {FORMAT}. Upgrade mtprep."
            )
        return Manifest(**{part.name: stored[part.name] for part in fields(Manifest)})
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Error(f"{path} cannot be read: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise Error(
            f"{path} is damaged, or was not written by mtprep. Move it away, or use another folder."
        ) from error
