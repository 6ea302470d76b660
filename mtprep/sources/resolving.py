"""From sources of any kind to the parts that they consist of."""

import os
import sys
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from mtprep import console
from mtprep.errors import Error
from mtprep.options import SPLITS, Options, split_name
from mtprep.sources import formats, paths
from mtprep.sources.files import File, failures, fingerprint
from mtprep.sources.folders import name_unused
from mtprep.sources.naming import divided
from mtprep.sources.part import Part

# A source's parts, each with what tells it from all others and whether its split is its own.
_Found = list[tuple[Part, Hashable, bool]]


@dataclass(frozen=True)
class FilePair:
    """Two aligned files as a source, whatever their names.

    >>> source = FilePair("originals.txt", "translations.txt")
    """

    src_file: str | os.PathLike[str]
    tgt_file: str | os.PathLike[str]


def resolve(
    source: Any, options: Options, split: str | None = None, *, skip: Collection[str] = ()
) -> list[Part]:
    """The parts of a source or a list of sources, in order. No pair is read yet.

    With no `split`: those of every split but `skip`, and a source with no splits is train.
    With one: the source's own split of that name or, if it has no splits, all of it.
    """
    split = None if split is None else split_name(split)
    wanted = [split] if split else [name for name in SPLITS if name not in skip]
    parts: dict[Hashable, Part] = {}
    sources = list(_each(source))
    # What a shell makes of corpus/* is read as the pattern would be.
    files = [Path(one).as_posix() for one in sources if _is_file(one)]
    names = dict(zip(files, divided(files), strict=True)) if split in (None, "train") else {}
    askers: dict[Hashable, list[str | None]] = {}
    for one in sources:
        file = Path(one).as_posix() if _is_file(one) else None
        found = _parts(one, options, wanted)
        if (name := names.get(file or "")) not in (None, "train"):
            console.say(f"{one} is taken as {name}, as its name says.")
            found = [(replace(part, split=name), key, True) for part, key, _ in found]
            if split:
                continue
        own = list(dict.fromkeys(part.split for part, _, is_own in found if is_own))
        if split and split not in own and all(is_own for _, _, is_own in found):
            shown = one if isinstance(one, str | os.PathLike) else "The source"
            raise Error(f"{shown} has no {split} split. It has {' and '.join(own) or 'no pairs'}.")
        for part, identity, is_own in found:
            part = part if is_own else replace(part, split=split or "train")
            if part.split in wanted:
                parts.setdefault((part.split, identity), part)
                askers.setdefault((part.split, identity), []).append(file)
    for key, asked in askers.items():
        # Giving train.de and train.en is no repeat.
        if len(asked) > 1 and not (len(asked) == len({*asked} - {None}) == 2):
            console.say(f"{parts[key].origin}: named more than once, read once.")
    return sorted(parts.values(), key=lambda part: SPLITS.index(part.split))


def file_part(files: tuple[File, ...], options: Options, split: str = "train") -> Part:
    """The part for one file with both languages, or for the source's file and the target's."""
    regular = all(file.path.is_file() for file in files)  # a pipe can be read once, and only here
    return Part(
        split=split,
        origin=", ".join(file.shown for file in files),
        # A user's own rules are of no use in reading, and may be impossible to pickle.
        read=partial(formats.read, files, replace(options, rules={})),
        fingerprint=partial(fingerprint, files) if regular else None,
        unit="line" if files[1:] else formats.format_of(files[0]).unit,
        in_memory=not regular,
    )


def _each(source: Any) -> Iterator[Any]:
    """The sources in a list of them. In a list of pairs, the items are pairs of strings."""
    if not isinstance(source, list | tuple):
        yield source
    elif not source:
        raise Error("The source is an empty list. Give a path, a table or some pairs.")
    elif _is_pair(source[0]):
        yield source
    else:
        for one in source:
            yield from _each(one)


def _is_file(source: Any) -> bool:
    named = isinstance(source, str | os.PathLike)
    return named and os.path.isfile(source) and not File.at(source).is_archive  # noqa: PTH113


def _is_pair(item: Any) -> bool:
    if isinstance(item, dict):  # a row, unless its values are columns or splits
        values = [value for value in item.values() if not isinstance(value, dict)]
        return any(isinstance(value, str | None) for value in values) or "translation" in item
    is_row = isinstance(item, list | tuple) or getattr(item, "ndim", 0) == 1
    return is_row and any(isinstance(text, str | bytes | None) for text in item)


def _parts(source: Any, options: Options, wanted: Collection[str]) -> _Found:
    if isinstance(source, FilePair):
        return [_of_files(_checked(source), options, None)]
    if isinstance(source, str | os.PathLike):
        return _named(os.fsdecode(source), options, wanted)
    if isinstance(source, dict) and any(map(_is_split, source)):
        name_unused([str(name) for name in source if not _is_split(name)], "the dict of splits")
        return [
            (replace(part, split=split_name(name)), object(), True)
            for name, one in source.items()
            if _is_split(name)
            for part in resolve(one, options, name)
        ]
    tensorflow = sys.modules.get("tensorflow")
    is_tf = tensorflow is not None and isinstance(source, tensorflow.data.Dataset)
    module = import_module(f"mtprep.sources.{'tf_dataset' if is_tf else 'memory'}")
    return [(part, (id(source), n), False) for n, part in enumerate(module.parts(source, options))]


def _named(source: str, options: Options, wanted: Collection[str]) -> _Found:
    if not source.strip():
        raise Error("The source is an empty name. Give a prefix, a file or a folder.")
    if source.startswith("hf:"):
        module = import_module("mtprep.sources.hub")
    elif found := paths.find(source, options.languages, wanted):
        return [
            _of_files(entry.files, options, split)
            for split, entries in found.items()
            for entry in entries
        ]
    elif not (module := import_module("mtprep.sources.tfds")).is_name(source):
        raise paths.not_found(source, options.languages)
    return [(part, (source, n), True) for n, part in enumerate(module.parts(source, options))]


def _of_files(
    files: tuple[File, ...], options: Options, split: str | None
) -> tuple[Part, Hashable, bool]:
    identity = tuple((file.path.resolve(), file.member) for file in files)
    return file_part(files, options, split or "train"), identity, split is not None


def _checked(pair: FilePair) -> tuple[File, File]:
    src, tgt = File.at(os.fspath(pair.src_file)), File.at(os.fspath(pair.tgt_file))
    for file in src, tgt:
        with failures(file.shown):
            file.path.stat()
        if file.is_archive or file.path.is_dir():
            raise Error(f"{file.shown} is no text file. Give it as a source, or a file from it.")
    if src.path.samefile(tgt.path):
        raise Error(f"--src-file and --tgt-file are both {src.shown}. Give a file for each side.")
    return src, tgt


def _is_split(name: object) -> bool:
    try:
        return bool(split_name(str(name)))
    except Error:
        return False
