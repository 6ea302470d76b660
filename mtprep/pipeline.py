"""The stages of `prepare`, in order."""

from os import PathLike
from pathlib import Path
from typing import Any

from mtprep.cleaning.rules import chosen_rules
from mtprep.console import say, silenced
from mtprep.corpus import Corpus, load
from mtprep.options import Options, flag, folder_path
from mtprep.reports.summary import summarize
from mtprep.stages.choosing import given_vocabulary, word_splitters
from mtprep.stages.cleaning import clean
from mtprep.stages.draft import Run
from mtprep.stages.encoding import encode_pairs, encode_words
from mtprep.stages.reading import Sources, describe_inputs, read_shards, request_digest
from mtprep.stages.recording import check_no_corpus, is_current, record
from mtprep.stages.slips import find_slips
from mtprep.stages.splitting import split_into_words
from mtprep.stages.vocabulary import build_vocabulary
from mtprep.store import load_vocabulary
from mtprep.store.writing import Folder, save_vocabulary, writing
from mtprep.tokenizers.vocabulary import Vocabulary
from mtprep.workers import Workers, open_workers


def prepare(source: Any, *, src: str, tgt: str, out: str | PathLike[str], **options: Any) -> Corpus:
    """Clean and tokenize parallel text into the folder `out`, and return it ready for batching.

    The options are those of `mtprep prepare`, such as `valid=1000`, `tokenizer="spacy"`,
    `vocab_size=16000` or `max_len=128`. docs/reference.md lists them.

    >>> data = prepare("sample", src="de", tgt="en", out="data/sample", quiet=True)
    >>> (src, tgt_in), tgt_out = next(iter(data.numpy_batches("train")))
    """
    return load(_run(source, out, with_pairs=True, src=src, tgt=tgt, **options))


def build_vocab(
    source: Any, *, src: str, tgt: str, out: str | PathLike[str], **options: Any
) -> Vocabulary:
    """Write the vocabulary that `prepare` would, without the pairs, and return it."""
    return load_vocabulary(_run(source, out, with_pairs=False, src=src, tgt=tgt, **options))


def _run(
    source: Any,
    out: str | PathLike[str],
    *,
    with_pairs: bool,
    valid: Any = None,
    test: Any = None,
    exclude: Any = None,
    overwrite: bool = False,
    workers: int | None = None,
    dask: Any = None,
    quiet: bool = False,
    summary: bool = True,
    **named: Any,
) -> Path:
    sources, path = Sources(source, valid, test, exclude), folder_path(out, "out")
    overwrite = flag(overwrite, "overwrite")
    options = Options.named(**sources.numbers(), **named)
    with silenced(quiet), writing(path) as folder, open_workers(workers, dask) as pool:
        _stages(sources, options, folder, pool, with_pairs, overwrite)
        if summary and folder.manifest:
            say(summarize(path, folder.manifest))
    return path


def _stages(
    sources: Sources,
    options: Options,
    folder: Folder,
    workers: Workers,
    with_pairs: bool,
    overwrite: bool,
) -> None:
    rules = chosen_rules(options)
    given = given_vocabulary(options)
    parts = sources.parts(options)
    inputs = describe_inputs(parts, workers)
    request = request_digest(inputs, options, given)
    if is_current(folder, request, with_pairs):
        return
    if not with_pairs:
        check_no_corpus(folder)
    splitters = word_splitters(options, given)  # a missing pipeline is reported before any work

    run = Run(folder.new_draft(), options, workers)
    shards = read_shards(run, parts)
    if with_pairs:
        folder.start_flushing(run.draft)
    split_into_words(run, shards)
    slips = find_slips(run, shards, inputs)
    fates = clean(run, shards, rules)

    built = build_vocabulary(run, fates, given, splitters)
    folder.check_vocabulary(built.vocabulary, overwrite, reused=options.vocab is not None)
    save_vocabulary(run.draft, built.vocabulary)

    if with_pairs:
        if not splitters:
            encode_words(run, built.vocabulary)
        encode_pairs(run, fates, built.vocabulary)
    record(folder, run, built, fates, inputs, slips, request, with_pairs)
