"""What the manifest records of a run, and whether a run is needed at all."""

import platform
from importlib import metadata
from typing import Any

import numpy as np

from mtprep.console import say
from mtprep.errors import Error
from mtprep.stages.draft import Run
from mtprep.stages.fates import Fates
from mtprep.stages.slips import listed
from mtprep.stages.vocabulary import Built
from mtprep.store import load_vocabulary
from mtprep.store.arrow_files import read_batch
from mtprep.store.reading import damage
from mtprep.store.shard import Shard
from mtprep.store.writing import Folder
from mtprep.tokenizers.vocabulary import Vocabulary
from mtprep.version import __version__

LIBRARIES = {"sentencepiece": ["sentencepiece"], "huggingface": ["transformers", "tokenizers"]}


def is_current(folder: Folder, request: str | None, with_pairs: bool) -> bool:
    """Whether the folder already holds, undamaged, what this run would write."""
    old = folder.manifest
    if not (old and request and old.request == request and (old.shards or not with_pairs)):
        return False
    if damage(folder.path, old):
        return False
    folder.restore_copies(load_vocabulary(folder.path))
    say(f"{folder.path} is up to date.")
    if slips := old.findings["slips"]:
        say(listed(slips))
    return True


def check_no_corpus(folder: Folder) -> None:
    if folder.manifest and folder.manifest.shards:
        raise Error(
            f"{folder.path} holds a prepared corpus, whose ids need the vocabulary that is there. "
            "Choose another -o, or run `mtprep prepare` to replace both."
        )


def record(
    folder: Folder,
    run: Run,
    built: Built,
    fates: Fates,
    inputs: list[dict[str, Any]],
    slips: list[dict[str, Any]],
    request: str | None,
    with_pairs: bool,
) -> None:
    """Commit the draft."""
    shards = [{"name": s.name, "input": s.input, "pairs": s.pairs} for s in fates.shards]
    findings: dict[str, Any] = {
        "slips": slips,
        "words": built.words,
        "vocab_sizes": [side.vocab_size for side in built.vocabulary],
    }
    if with_pairs:
        findings["unknown_in_valid"] = _unknown_in_valid(fates, built.vocabulary)
    else:
        for shard in fates.shards:
            shard.text_path.unlink()
    folder.commit(
        run.draft,
        built.vocabulary,
        options=run.options.as_json(),
        request=request,
        versions=_versions(built.vocabulary, fates),
        inputs=inputs,
        shards=shards if with_pairs else [],
        counts=fates.counts(),
        findings=findings,
    )


def _unknown_in_valid(fates: Fates, vocabulary: Vocabulary) -> dict[str, float]:
    """For each side, the share of valid's tokens that are unknown. Empty if there is no valid."""
    shards = [
        Shard(shard.text(), read_batch(shard.ids_path), "", "")
        for shard, codes in zip(fates.shards, fates.by_shard(), strict=True)
        if (codes == fates.names.index("valid")).any()
    ]
    rates = {}
    for tokenizer in vocabulary if shards else ():
        ids = np.concatenate([s.ids(tokenizer.side).gather(s.rows("valid")) for s in shards])
        rates[tokenizer.side] = int(np.sum(ids == tokenizer.unk_id)) / max(1, len(ids))
    return rates


def _versions(vocabulary: Vocabulary, fates: Fates) -> dict[str, str]:
    settings, _ = vocabulary.src.backend.saved()
    libraries = ["numpy", "pyarrow", *LIBRARIES.get(settings["kind"], [])]
    if settings.get("splitter") == "spacy":
        libraries.append("spacy")
    if "language" in fates.names:
        libraries.append("pycld2")
    own = {"mtprep": __version__, "python": platform.python_version()}
    return own | {library: metadata.version(library) for library in libraries}
