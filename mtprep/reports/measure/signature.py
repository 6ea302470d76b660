"""One line that says how a corpus was prepared, for a paper."""

import json
from pathlib import PureWindowsPath

from mtprep.atomic import checksum
from mtprep.store.contents import Contents
from mtprep.tokenizers.kinds import MODEL_FILE, parsed
from mtprep.tokenizers.words.word_list import WordList


def signature(contents: Contents) -> str:
    """The options that decide the ids, the vocabulary's digest and the versions. No paths."""
    manifest, vocabulary = contents.manifest, contents.vocabulary
    options = manifest.options
    tokenizer = options["tokenizer"]
    if parsed(tokenizer)[0] is MODEL_FILE:
        tokenizer = PureWindowsPath(tokenizer).name  # which knows both kinds of slash
    sides = [vocabulary.src] if vocabulary.joint else list(vocabulary)
    built_words = isinstance(vocabulary.src.backend, WordList) and not options["vocab"]
    settings = {True: "on", False: "off"}
    held_out = contents.counts["held_out"]
    fields = {
        "langs": ",".join(vocabulary.many_languages) or "-".join(contents.languages),
        "recipe": _recipe(contents),
        "tok": "reused" if options["vocab"] else tokenizer,
        "vocab": "+".join(str(side.vocab_size) for side in sides),
        "digest": "+".join(side.fingerprint[:8] for side in sides),
        "min_freq": built_words and options["min_freq"],
        "case": "lower" if vocabulary.src.lowercase else "mixed",
        "capitals": options.get("capitals"),
        "tags": ",".join(vocabulary.src.reserved),
        "prefix": vocabulary.src.prefix and repr(vocabulary.src.prefix),
        "template": vocabulary.template and repr(vocabulary.template),
        "clean": options["clean"],
        "rules": ",".join(
            f"{name}={settings[value] if isinstance(value, bool) else value}"
            for name, value in sorted(options["rules"].items())
        ),
        "fix": ",".join(manifest.findings.get("fixed", ())) + "+sets" * options.get("fix_sets", 0),
        "keep": ",".join(options.get("keep", ())),
        "excluded": sum(given["split"] == "exclude" for given in manifest.inputs),
        "max_len": "too_long" in contents.counts["dropped"] and options["max_len"],
        "limit": options["limit"],
        "held_out": ",".join(f"{split}={pairs}" for split, pairs in held_out.items()),
        "seed": held_out and str(options["seed"]),
        "pairs": contents.counts["splits"]["train"],
    }
    versions = {
        name: version
        for name, version in manifest.versions.items()
        if name not in ("python", "numpy", "pyarrow")  # the ids do not depend on these
    }
    return "|".join(f"{name}:{value}" for name, value in (fields | versions).items() if value)


def _recipe(contents: Contents) -> str:
    """A digest of what a recipe adds to the options, if anything."""
    corpora = [own for own in contents.manifest.sections if own["split"] == "train"]
    if not (corpora[1:] or corpora[0]["options"] or corpora[0]["tag"] or contents.is_mixed):
        return ""
    return checksum(json.dumps([corpora, contents.mixing.as_json()], sort_keys=True).encode())[:8]
