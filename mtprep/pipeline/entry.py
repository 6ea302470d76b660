"""`prepare` and `build_vocab`, as users call them."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from mtprep.console import say, silenced
from mtprep.corpus import Corpus, load
from mtprep.errors import Error
from mtprep.options.checks import folder_path, given_keywords, known_keywords
from mtprep.options.cleaning import FixSetting, RuleSetting
from mtprep.options.corpus import Options, Running, Sets
from mtprep.pipeline.run import run_stages
from mtprep.pipeline.stages.record import Job
from mtprep.recipes.checking import checked
from mtprep.recipes.entries import OPTIONS
from mtprep.recipes.recipe import Recipe
from mtprep.recipes.tables import recipe_among, recipe_table, with_keywords
from mtprep.reports.render.summary import alarms, summarize
from mtprep.sources.candidates import Source
from mtprep.store.opening import load_vocabulary, open_folder
from mtprep.store.replacing import writing
from mtprep.tokenizers.vocabulary import Vocabulary
from mtprep.workers import open_workers

if TYPE_CHECKING:
    from distributed import Client


@known_keywords
def prepare(
    source: Source | None = None,
    *,
    src: str | None = None,
    tgt: str | None = None,
    out: str | PathLike[str],
    recipe: Mapping[str, Any] | str | PathLike[str] | None = None,
    valid: Source | float | None = None,
    test: Source | float | None = None,
    exclude: Source | Corpus | None = None,
    seed: int | None = None,
    limit: int | None = None,
    columns: str | Sequence[str | int] | None = None,
    meta: str | Sequence[str] | None = None,
    encoding: str | None = None,
    quotes: Literal["auto", "syntax", "text"] = "auto",
    sheet: str | int | None = None,
    allow_language: bool = False,
    clean: Literal["basic", "strict", "none"] = "basic",
    rules: Mapping[str, RuleSetting] | None = None,
    fix: FixSetting | Sequence[FixSetting] | None = None,
    fix_sets: bool = False,
    keep: str | Sequence[str] | None = None,
    allow_slip: bool = False,
    max_len: int = Options.max_len,
    tokenizer: str | PathLike[str] | None = None,
    vocab: str | PathLike[str] | None = None,
    vocab_size: int | None = None,
    min_freq: int | None = None,
    separate_vocab: bool = False,
    lowercase: bool = False,
    capitals: float = 0.0,
    tags: str | Sequence[str] | None = None,
    prefix: str = "",
    template: str = "",
    overwrite: bool = False,
    workers: int | None = None,
    dask: "bool | str | Client | None" = None,
    quiet: bool = False,
    summary: bool = True,
) -> Corpus:
    """Clean and tokenize parallel text into the folder `out`, and return it ready for batching.

    A source is a prefix (`corpus/train` for `corpus/train.de` and `corpus/train.en`), a file, a
    folder, an archive, a pattern, a TFDS or `hf:` name, a frame, some pairs, a list of these, or
    "sample". For many corpora, sets or languages, it is a recipe's TOML file, which has `src` and
    `tgt` itself. The same call again returns at once, and a mistake is an `mtprep.Error`.

    >>> data = prepare("sample", src="de", tgt="en", out="data/sample", quiet=True)
    >>> (src, tgt_in), tgt_out = next(iter(data.numpy_batches("train")))
    """
    return load(_run(locals(), with_pairs=True))


@known_keywords
def build_vocab(
    source: Source | None = None,
    *,
    src: str | None = None,
    tgt: str | None = None,
    out: str | PathLike[str],
    recipe: Mapping[str, Any] | str | PathLike[str] | None = None,
    valid: Source | float | None = None,
    test: Source | float | None = None,
    exclude: Source | Corpus | None = None,
    seed: int | None = None,
    limit: int | None = None,
    columns: str | Sequence[str | int] | None = None,
    meta: str | Sequence[str] | None = None,
    encoding: str | None = None,
    quotes: Literal["auto", "syntax", "text"] = "auto",
    sheet: str | int | None = None,
    allow_language: bool = False,
    clean: Literal["basic", "strict", "none"] = "basic",
    rules: Mapping[str, RuleSetting] | None = None,
    fix: FixSetting | Sequence[FixSetting] | None = None,
    fix_sets: bool = False,
    keep: str | Sequence[str] | None = None,
    allow_slip: bool = False,
    max_len: int = Options.max_len,
    tokenizer: str | PathLike[str] | None = None,
    vocab: str | PathLike[str] | None = None,
    vocab_size: int | None = None,
    min_freq: int | None = None,
    separate_vocab: bool = False,
    lowercase: bool = False,
    capitals: float = 0.0,
    tags: str | Sequence[str] | None = None,
    prefix: str = "",
    template: str = "",
    overwrite: bool = False,
    workers: int | None = None,
    dask: "bool | str | Client | None" = None,
    quiet: bool = False,
    summary: bool = True,
) -> Vocabulary:
    """Write to `out` the vocabulary that `prepare` would build, without the pairs, and return it.

    The source is anything that `prepare` reads, and is cleaned in the same way. Give the folder
    to `prepare(vocab=...)` or to `load_tokenizers`.

    >>> vocabulary = build_vocab("sample", src="de", tgt="en", out="vocab/de-en", quiet=True)
    >>> vocabulary.src.decode(vocabulary.src.encode(["Guten Tag"]))
    ['Guten Tag']
    """
    return load_vocabulary(_run(locals(), with_pairs=False))


def _run(given: dict[str, Any], with_pairs: bool) -> Path:
    path, running = folder_path("out", given["out"]), Running.among(given)
    with silenced(running.quiet):
        job = Job(_recipe(given), with_pairs, running.overwrite)
        with writing(path) as folder, open_workers(running.workers, running.dask) as workers:
            run_stages(job, folder, workers)
            contents = open_folder(path)
        for message in [summarize(path, contents)] if given["summary"] else ():
            say(message)
        for message in alarms(contents):
            say(message)
    return path


def _recipe(given: dict[str, Any]) -> Recipe:
    source, written = given["source"], given["recipe"]
    if written is not None and source is not None:
        raise Error("Give a source or a recipe, not both. The recipe names its own sources.")
    written = recipe_among(source) if written is None else written
    table = recipe_table(written) if written is not None else {"source": source}
    names = [name for name in (*OPTIONS, *Sets.declared()) if name in given_keywords.get()]
    keywords = {name: given[name] for name in names if given[name] is not None}
    table = {
        key: value for key, value in with_keywords(table, keywords).items() if value is not None
    }
    return checked(table, is_written=written is not None)


def _keywords_explained() -> str:
    declared = Options.declared() | Sets.declared() | Running.declared()
    lines = [f"{name}: {one.help}" for name, one in declared.items() if one.typed]
    own = "recipe: A recipe as a dict, in place of the source.", "summary: Say what was made."
    return "\n        ".join(["\n    Keywords:", *lines, *own])


for _function in (prepare, build_vocab):
    _function.__doc__ = f"{_function.__doc__}{_keywords_explained()}"
