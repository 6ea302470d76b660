"""Build a vocabulary from the kept training pairs, or take the one that the user brings."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from mtprep.options import SIDES, Options
from mtprep.ragged import Ragged
from mtprep.stages.draft import Run, corpus_words
from mtprep.stages.encoding import drop_too_long, save_word_ids, word_ranges, worth_processes
from mtprep.stages.fates import Fates
from mtprep.stages.splitting import count_words
from mtprep.tokenizers.sentencepiece import SentencePiece
from mtprep.tokenizers.subword_training import train_subwords
from mtprep.tokenizers.tokenizer import lowercased
from mtprep.tokenizers.vocabulary import Vocabulary
from mtprep.tokenizers.word_list import Splitter, WordList
from mtprep.words import Words, merge_distinct

EXAMPLES = 20  # how many of the commonest words that were cut are recorded


@dataclass(frozen=True)
class Built:
    vocabulary: Vocabulary
    words: dict[str, Any] = field(default_factory=dict)  # for each side, what `_cut_words` gives
    has_word_ids: bool = False  # whether building it has saved the ids of each distinct word


def build_subwords(run: Run, fates: Fates) -> Built:
    counts = dict(zip(SIDES, count_words(run, fates.shards, fates.kept()), strict=True))
    groups = [{side: counts[side]} for side in SIDES] if run.options.separate_vocab else [counts]
    models = list(run.workers.map(partial(_train, run.draft, run.options), groups, "Training"))
    return Built(Vocabulary.of(models[0], models[-1], run.options))


def build_word_lists(run: Run, fates: Fates, splitters: tuple[Splitter, Splitter]) -> Built:
    """Word vocabularies, which count only the pairs that pass the length filter."""
    options = run.options
    tokens = [_tokens_of_words(run, *pair) for pair in zip(SIDES, splitters, strict=True)]
    for side, side_tokens in zip(SIDES, tokens, strict=True):
        save_word_ids(run.draft, side, side_tokens.rows)  # for now, only their lengths matter
    prefix = splitters[0].split(pa.array([options.prefix])).rows.values
    drop_too_long(run, fates, markers=(2 + len(prefix), 2))

    lists, cut = [], {}
    word_counts = count_words(run, fates.shards, fates.kept())
    for side, splitter, own, counts in zip(SIDES, splitters, tokens, word_counts, strict=True):
        weights = np.repeat(counts, own.rows.lengths)
        token_counts = np.bincount(own.rows.values, weights, len(own.distinct)).astype(np.int64)
        lists.append(WordList.from_counts(splitter, own.distinct, token_counts, options))
        ids = lists[-1].look_up(own.distinct)
        save_word_ids(run.draft, side, own.rows.with_values(ids[own.rows.values]))
        cut[side] = _cut_words(own.distinct, token_counts, ids == lists[-1].specials.unk)
    return Built(Vocabulary.of(lists[0], lists[1], options), cut, has_word_ids=True)


def _train(draft: Path, options: Options, counts: dict[str, np.ndarray]) -> SentencePiece:
    seen = [corpus_words(draft, side).filter(counts[side] > 0) for side in counts]
    words = pa.concat_arrays(seen)
    weights = np.concatenate([side_counts[side_counts > 0] for side_counts in counts.values()])
    return train_subwords(lowercased(words) if options.lowercase else words, weights, options)


def _tokens_of_words(run: Run, side: str, splitter: Splitter) -> Words:
    """Each of the corpus's distinct words, as a row of tokens."""
    ranges = word_ranges(run, side)
    task = partial(_split_range, run.draft, side, splitter, run.options.lowercase)
    python = splitter.holds_lock and worth_processes(run)
    chunks = list(run.workers.map(task, ranges, "Tokenizing distinct words", python))
    distinct, numbers = merge_distinct([chunk.distinct for chunk in chunks])
    rows = [c.rows.with_values(n[c.rows.values]) for c, n in zip(chunks, numbers, strict=True)]
    return Words(distinct, Ragged.concatenate(rows))


def _split_range(draft: Path, side: str, splitter: Splitter, lowercase: bool, part: slice) -> Words:
    words = corpus_words(draft, side)[part]
    return splitter.split(lowercased(words) if lowercase else words)


def _cut_words(tokens: pa.Array, counts: np.ndarray, unknown: np.ndarray) -> dict[str, Any]:
    """What a report needs to know of the training tokens that the vocabulary leaves out."""
    cut = np.flatnonzero(unknown & (counts > 0))
    commonest = cut[np.argsort(-counts[cut], kind="stable")[:EXAMPLES]]
    frequencies, types = np.unique(counts[cut], return_counts=True)
    return {
        "cut": len(cut),
        "cut_by_frequency": np.stack([frequencies, types], 1).tolist(),
        "commonest_cut": [
            [token[:100], count]
            for token, count in zip(
                tokens.take(commonest).to_pylist(), counts[commonest].tolist(), strict=True
            )
        ],
    }
