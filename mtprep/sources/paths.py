"""From what the user typed (a file, prefix, folder, archive or glob) to the files to read."""

import glob
import os
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from mtprep.errors import Error
from mtprep.sources import folders
from mtprep.sources.files import File, failures
from mtprep.sources.formats import FORMATS
from mtprep.sources.naming import (
    Entry,
    Languages,
    Listing,
    divided,
    entries,
    no_partner,
    side_in,
    without_direction,
)

SAMPLE = Path(__file__).resolve().parent.parent / "sample"

Found = dict[str | None, list[Entry]]  # by split; None where the source has no splits


def find(source: str, languages: Languages, wanted: Collection[str]) -> Found:
    """The corpora that a path stands for; none if there is no such path."""
    file = File.at(source)
    with failures(source):
        if file.path.exists() and not file.path.is_dir():
            if file.is_archive:
                return folders.splits(file.members(), source, languages, wanted)
            return {None: [_with_partner(file, _beside(file), languages)]}
        beside = {} if source.endswith(("/", os.sep, ".")) else _beside(file)
        if found := _by_prefix(file, beside, languages):
            return {None: found}
        inside = folders.listing_of(file) if file.path.is_dir() else _in_archive(file)
        if source == "sample" and not entries(inside, languages)[0]:
            inside = folders.listing_of(File(SAMPLE, source))
        if inside or file.path.is_dir():
            return folders.splits(inside, source, languages, wanted)
        return _by_glob(source, languages, wanted)


def not_found(source: str, languages: Languages) -> Error:
    if "://" in source:
        return Error(f"{source} is an address. Download it, and give the file.")
    if "*" in source or "?" in source:
        return Error(f"No file matches {source}. Check the pattern.")
    src, tgt = languages
    file = File.at(source)
    near = sorted(str(path) for path in _beside(file) if str(path).startswith(file.path.name))
    hint = f"There are {', '.join(near[:8])}: check --src and --tgt." if near else "Check the path."
    return Error(
        f"Cannot find {source}: there is no such file or folder, and no {source}.{src} with "
        f"{source}.{tgt}. {hint}"
    )


def _beside(file: File) -> Listing:
    """The files in the same folder, which may be a folder in an archive."""
    parent = File(file.path.parent, str(Path(file.shown).parent))
    if not parent.path.is_dir():
        return {path: one for path, one in _in_archive(parent).items() if len(path.parts) == 1}
    return {
        PurePosixPath(path.name): File(path, str(Path(parent.shown, path.name)))
        for path in parent.path.iterdir()
        if not path.is_dir()
    }


def _in_archive(folder: File) -> Listing:
    """The files under a path such as corpus.zip/data."""
    for path, shown in zip(
        (folder.path, *folder.path.parents),
        (folder.shown, *Path(folder.shown).parents),
        strict=False,
    ):
        archive = File(path, str(shown))
        if archive.is_archive and path.is_file():
            under = folder.path.relative_to(path).as_posix()
            members = archive.members().items()
            return {name.relative_to(under): one for name, one in members if _under(name, under)}
    return {}


def _under(name: PurePosixPath, folder: str) -> bool:
    return PurePosixPath(folder) in name.parents


def _with_partner(file: File, beside: Listing, languages: Languages) -> Entry:
    """A file with both languages, or this one and the other language's beside it."""
    path = PurePosixPath(PurePosixPath(file.member or file.path.name).name)
    if file.is_archive:
        raise Error(f"{file.shown} is an archive inside an archive. Unpack the outer one first.")
    if side := side_in(path, file, languages):
        # Of the files that could stand for its side, this one was asked for.
        others = {
            name: other
            for name, other in beside.items()
            if (found := side_in(name, other, languages)) and found.match.side != side.match.side
        }
        found_entries, _ = entries({**others, path: file}, languages)
        for entry in found_entries:
            if file in entry.files:
                return entry
        if file.suffix not in FORMATS:
            raise no_partner(side, languages)
    return Entry(str(path), (file,))


def _by_prefix(file: File, beside: Listing, languages: Languages) -> list[Entry]:
    prefix = file.path.name
    if member := beside.get(PurePosixPath(prefix)):
        return [_with_partner(member, beside, languages)]
    near = {path: one for path, one in beside.items() if str(path).startswith(prefix)}
    found, lone = entries(near, languages)
    prefix = prefix.rstrip("._-")
    exact = [entry for entry in found if entry.name == prefix]
    loose = [
        e for e in found if without_direction(e.name, languages).removesuffix(".tags") == prefix
    ]
    # A folder `data` is meant rather than data.csv beside it, but data.de and data.en come first.
    found = [entry for entry in exact or loose if entry.files[1:] or not file.path.is_dir()]
    for side in lone:
        if side.name == prefix and not any(e.files[1:] for e in found) and not file.path.is_dir():
            raise no_partner(side, languages)
    return folders.choose(found, "train", str(Path(file.shown).parent), languages) if found else []


def _by_glob(pattern: str, languages: Languages, wanted: Collection[str]) -> Found:
    """Every match. Where some are named train, those named valid or test are kept apart."""
    matches = sorted(glob.glob(os.path.expanduser(pattern), recursive=True))  # noqa: PTH111, PTH207
    files = {PurePosixPath(Path(match).as_posix()): File.at(match) for match in matches}
    plain = {path: f for path, f in files.items() if not f.is_archive and not f.path.is_dir()}
    found, lone = entries(folders.tidied(plain), languages)
    found += [_with_partner(side.file, _beside(side.file), languages) for side in lone]
    result: Found = {}
    for entry, split in zip(found, divided([entry.name for entry in found]), strict=True):
        result.setdefault(split, []).append(entry)
    used = {file for entry in found for file in entry.files}
    unused = [file.shown for file in folders.tidied(plain).values() if file not in used]
    for path, file in files.items():
        if file.is_archive or (path not in plain and not found):
            for split, more in find(file.shown, languages, wanted).items():
                result.setdefault(split, []).extend(more)
        elif path not in plain and "**" not in pattern:
            unused.append(file.shown)
    if unused and not result:
        raise Error(folders.nothing_in(plain, pattern, languages))
    folders.name_unused(unused, pattern)
    return result
