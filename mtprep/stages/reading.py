"""Sources to shards of text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Number
from pathlib import Path
from typing import Any

import xxhash

from mtprep.console import progress
from mtprep.errors import Error
from mtprep.options import Options
from mtprep.sources import Part, blocks, resolve
from mtprep.stages.draft import EXCLUDE, DraftShard, Run
from mtprep.store.arrow_files import write_batch
from mtprep.tokenizers.vocabulary import Vocabulary
from mtprep.workers import Workers


@dataclass(frozen=True)
class Sources:
    """What the user named. None for valid or test means the main source's own, if it has one."""

    main: Any
    valid: Any = None
    test: Any = None
    exclude: Any = None

    def numbers(self) -> dict[str, Any]:
        """The options for valid and test where they are numbers of pairs to hold out."""
        given = {"valid_pairs": self.valid, "test_pairs": self.test}
        return {name: value for name, value in given.items() if isinstance(value, Number)}

    def parts(self, options: Options) -> list[Part]:
        given = {"valid": self.valid, "test": self.test}
        skip = [split for split in given if given[split] is not None]
        parts = resolve(self.main, options, skip=skip)
        if not any(part.split == "train" for part in parts):
            found = ", ".join(f"{part.origin} ({part.split})" for part in parts)
            raise Error(f"There are no training pairs{f', only {found}' if found else ''}.")
        for split, source in given.items():
            if source is not None and not isinstance(source, Number):
                parts += resolve(source, options, split)
        if self.exclude is not None:
            parts += [
                replace(part, split=EXCLUDE) for part in resolve(self.exclude, options, "test")
            ]
        return parts


def describe_inputs(parts: Sequence[Part], workers: Workers) -> list[dict[str, Any]]:
    """The manifest's entry for each part."""
    digests = iter(workers.map(_fingerprint, [p for p in parts if not p.in_memory], "Checking"))
    return [
        {
            "origin": part.origin,
            "split": part.split,
            "unit": part.unit,
            "fingerprint": _fingerprint(part) if part.in_memory else next(digests),
        }
        for part in parts
    ]


def request_digest(
    inputs: list[dict[str, Any]], options: Options, given: Vocabulary | None
) -> str | None:
    """Equal for two runs that must give the same result. None where that cannot be known."""
    if any(map(callable, options.rules.values())) or not all(i["fingerprint"] for i in inputs):
        return None
    files = given.files() if given else {}
    request = [inputs, options.as_json(), {n: xxhash.xxh3_128_hexdigest(files[n]) for n in files}]
    return xxhash.xxh3_128_hexdigest(json.dumps(request, sort_keys=True).encode())


def read_shards(run: Run, parts: Sequence[Part]) -> list[DraftShard]:
    """Write every block of every part to a file of its own, and check that no split is empty."""
    read = partial(_read, run.draft, run.options.languages)
    limit = run.options.limit
    # With a limit, each training part must know how much the earlier ones gave.
    remote = {
        number: run.workers.submit(read, number, part, None)
        for number, part in enumerate(parts)
        if not part.in_memory and not (limit and part.split == "train")
    }
    shards: list[DraftShard] = []
    for number, part in enumerate(parts):
        left = None
        if limit and part.split == "train":
            left = limit - sum(shard.pairs for shard in shards if shard.split == "train")
        if number in remote:
            found = remote[number].result()
        elif left == 0:
            continue
        else:
            task = partial(read, number, part, left)
            found = task() if part.in_memory else run.workers.run(task)
        if not found:
            raise Error(f"There are no pairs in {part.origin}.")
        shards += found
    return shards


def _fingerprint(part: Part) -> str | None:
    return part.fingerprint() if part.fingerprint else None


def _read(
    draft: Path, languages: tuple[str, str], number: int, part: Part, limit: int | None
) -> list[DraftShard]:
    shards: list[DraftShard] = []
    for block in progress(blocks(part, limit), f"Reading {part.origin}"):
        if part.split in ("valid", "test") and block["malformed"].true_count:
            line = block.filter(block["malformed"])["line"][0]
            raise Error(
                f"{part.origin}, {part.unit} {line} cannot be read as a pair. Please mend it: "
                f"{part.split} is kept whole, so nothing is dropped from it."
            )
        name = f"{part.split}-{number:03}-{len(shards):05}"
        shards.append(DraftShard(draft, name, number, part.split, len(block), languages))
        write_batch(shards[-1].text_path, block)
    return shards
