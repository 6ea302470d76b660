"""Data sets on the Hugging Face Hub: `hf:OWNER/NAME/CONFIG`. Each file is fetched when read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa
from rich.filesize import decimal

from mtprep.console import say
from mtprep.errors import Error, require
from mtprep.options import SPLIT_ALIASES, SPLITS, Options
from mtprep.sources import formats, naming
from mtprep.sources.files import File
from mtprep.sources.part import Part
from mtprep.sources.resolving import file_part

_Files = list[tuple[str, tuple[str, ...]]]  # a split, and one file or a file for each side


@dataclass(frozen=True)
class _Remote:
    """The files of one part, at one commit."""

    repository: str
    commit: str
    sizes: dict[str, int]  # by path
    digest: str
    options: Options

    def fingerprint(self) -> str:
        return self.digest

    def read(self) -> Iterator[pa.RecordBatch]:
        return file_part(tuple(map(self._fetch, self.sizes)), self.options).read()

    def _fetch(self, path: str) -> File:
        hub = require("huggingface_hub", "hf")
        where = {"repo_type": "dataset", "revision": self.commit}
        shown = f"hf:{self.repository}/{path}"
        if not hub.try_to_load_from_cache(self.repository, path, **where):
            say(f"Downloading {decimal(self.sizes[path])}: {shown}")
        with _failures(hub.hf_hub_url(self.repository, path, **where)):
            return File(Path(hub.hf_hub_download(self.repository, path, **where)).absolute(), shown)


def parts(source: str, options: Options) -> list[Part]:
    owner, _, rest = source.removeprefix("hf:").partition("/")
    name, _, config = rest.partition("/")
    repository = f"{owner}/{name}"
    if not owner or not name:
        raise Error(
            f"{source} lacks a part. Give hf:OWNER/NAME/CONFIG, such as hf:wmt/wmt14/de-en."
        )
    if repository.lower() == "iwslt/iwslt2017":  # it holds archives and a script, and no tables
        from mtprep.sources import iwslt

        return iwslt.parts(config.removeprefix("iwslt2017-"), options)
    hub = require("huggingface_hub", "hf")
    api = hub.HfApi()
    with _failures(f"{api.endpoint}/datasets/{repository}"):
        info = api.dataset_info(repository, files_metadata=True, timeout=30)
    stored = {file.rfilename: file for file in info.siblings}
    declared = {one["config_name"]: one for one in (info.card_data or {}).get("configs") or []}
    folders = {path.partition("/")[0] for path in stored if "/" in path}
    config = config or _own_config(source, declared, folders, options)
    if config not in (configs := declared or folders) and config:
        raise Error(f"hf:{repository} has no config {config}. It has {_some(configs)}.")
    if "data_files" in declared.get(config, {}):
        found = _declared_files(declared[config]["data_files"], sorted(stored))
    else:
        folder = declared[config].get("data_dir", "") if declared else config
        found = _named_files(
            [p for p in stored if not folder or p.startswith(f"{folder}/")], options
        )
    if not found:
        raise Error(f"{source} has no tables or aligned files for train, valid or test.")

    def part(split: str, paths: tuple[str, ...]) -> Part:
        sizes = {path: stored[path].size or 0 for path in paths}
        digest = " ".join(stored[path].blob_id or f"{info.sha}/{path}" for path in paths)
        remote = _Remote(repository, info.sha, sizes, digest, replace(options, rules={}))
        origin = ", ".join(f"hf:{repository}/{path}" for path in paths)
        unit = "line" if paths[1:] else formats.format_of(File.at(paths[0])).unit
        return Part(split, origin, remote.read, remote.fingerprint, unit)

    return [part(split, paths) for split, paths in found]


def _own_config(source: str, declared: dict[str, Any], folders: set[str], options: Options) -> str:
    """The config that is named after the two languages, or else the default one."""
    for pair in options.languages, options.languages[::-1]:
        if "-".join(pair) in (declared or folders):
            return "-".join(pair)
    for name, config in declared.items():
        if name == "default" or config.get("default") or len(declared) == 1:
            return name
    if declared:
        raise Error(f"Give {source} as {source}/CONFIG, with one of {_some(declared)}.")
    return ""


def _declared_files(data_files: Any, paths: list[str]) -> _Files:
    """By the `data_files` of a data set's card: patterns, or a split and its patterns each."""
    found: _Files = []
    for entry in data_files if isinstance(data_files, list) else [data_files]:
        split, given = (
            (entry["split"], entry["path"]) if isinstance(entry, dict) else ("train", entry)
        )
        split = SPLIT_ALIASES.get(split, split)
        for pattern in given if isinstance(given, list) else [given]:
            matching = [path for path in paths if _matches(path, pattern)]
            found += [(split, (path,)) for path in matching if split in SPLITS]
    return found


def _matches(path: str, pattern: str) -> bool:
    """As in a shell, `*` stays inside a folder and `**` does not."""
    pattern = pattern.removeprefix("./")
    deep_enough = "**" in pattern or path.count("/") == pattern.count("/")
    return deep_enough and fnmatchcase(path, pattern.replace("**/", "*"))


def _named_files(paths: list[str], options: Options) -> _Files:
    """By the files' names, as in a folder. Where no name tells a split, all are train."""
    listing = {PurePosixPath(path): File.at(path) for path in paths}
    entries, _ = naming.entries(listing, options.languages)
    entries = [entry for entry in entries if entry.split] or [e for e in entries if e.doubt < 2]
    return [(entry.split or "train", tuple(f.shown for f in entry.files)) for entry in entries]


def _some(configs: Any) -> str:
    names = sorted(configs)
    return (", ".join(names[:40]) or "none") + (" and more" if names[40:] else "")


@contextmanager
def _failures(url: str) -> Iterator[None]:
    errors = require("huggingface_hub.errors", "hf")
    try:
        yield
    except errors.RepositoryNotFoundError as error:
        raise Error(
            f"There is no data set at {url} that you may read. Check the name; for a private or "
            "gated one, run: hf auth login"
        ) from error
    except (OSError, ValueError, errors.HTTPError) as error:
        raise Error(
            f"Could not get {url}: {error}\n"
            "Try again, or fetch the files by hand and give their folder as the source."
        ) from error
