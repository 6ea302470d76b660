"""Build a vocabulary from the kept training pairs, or take the one that the user brings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtprep.arrays.words import merge_distinct
from mtprep.batching.shares import balanced
from mtprep.batching.views.augmentation.title import titled
from mtprep.batching.views.augmentation.upper import in_capitals
from mtprep.cleaning.evidence import IdCounts
from mtprep.cleaning.rules.registry import Judge
from mtprep.languages import has_two_i
from mtprep.options.corpus import Options
from mtprep.options.names import SIDES
from mtprep.pipeline.draft import DraftShard, Run, corpus_words, work_path
from mtprep.pipeline.fates import Fates
from mtprep.pipeline.stages.choose_tokenizer import tags_to_reserve
from mtprep.pipeline.stages.list_words import word_lists
from mtprep.pipeline.stages.share_sentences import sentences
from mtprep.pipeline.stages.split import count_words
from mtprep.store.arrow_files import read_batch, write_batch
from mtprep.store.manifest import Lacking
from mtprep.tokenizers.markers import Markers
from mtprep.tokenizers.sentencepiece.model import SentencePiece
from mtprep.tokenizers.sentencepiece.training import (
    default_size,
    likely_pieces,
    sample_words,
    text_bytes,
    train_subwords,
)
from mtprep.tokenizers.vocabulary import Vocabulary
from mtprep.tokenizers.words.word_list import Splitter

WordCounts = tuple[pa.Array, np.ndarray]


def learn_vocabulary(
    run: Run,
    fates: Fates,
    monolingual: Sequence[DraftShard],
    given: Vocabulary | None,
    splitters: Sequence[Splitter],
) -> tuple[Vocabulary, dict[str, Lacking]]:
    """The vocabulary and, if it is of words, what it lacks on each side."""
    options = replace(run.options, tags=tags_to_reserve(run.recipe))
    if splitters:
        return word_lists(run, fates, monolingual, splitters, given or options)
    if given:
        return given, {}
    if run.recipe.languages:
        model = _for_many_languages(run, fates, monolingual, options)
        return replace(
            Vocabulary.of(model, model, options), many_languages=run.recipe.languages
        ), {}
    counts = dict[str, np.ndarray](
        zip(SIDES, _counts_to_learn_from(run, fates, monolingual), strict=True)
    )
    groups = [{side: counts[side]} for side in SIDES] if options.separate_vocab else [counts]
    models = list(run.workers.map(partial(_train, run.draft, options), groups, "Training"))
    return Vocabulary.of(models[0], models[-1], options), {}


def _counts_to_learn_from(
    run: Run, fates: Fates, monolingual: Sequence[DraftShard]
) -> list[np.ndarray]:
    """Each side's word counts in train, without the pairs that are going to be too long."""
    shards = [*fates.shards, *monolingual]
    kept = [*fates.masks("train"), *(np.ones(shard.pairs, bool) for shard in monolingual)]
    counts = count_words(run, shards, kept)
    for side, of_side in zip(SIDES, counts, strict=True):
        _save_pieces(run, side, likely_pieces(corpus_words(run.draft, side), of_side))
    tasks = [
        (
            shard,
            _room(run, shard),
            [r.on_ids for r in fates.rules[shard.section].values() if r.on_ids],
        )
        for shard in shards
    ]
    likely = run.workers.map(_likely_dropped, tasks, "Measuring")
    too_long = [mask & dropped for mask, dropped in zip(kept, likely, strict=True)]
    if sum(map(np.count_nonzero, too_long)) == sum(map(np.count_nonzero, kept)):
        return counts  # an estimate is no reason to give up
    left_out = count_words(run, shards, too_long)
    return [every - unwanted for every, unwanted in zip(counts, left_out, strict=True)]


def _for_many_languages(
    run: Run, fates: Fates, monolingual: Sequence[DraftShard], options: Options
) -> SentencePiece:
    """From each sentence once, so that the model does not depend on the directions."""
    shards = [*fates.train_shards, *monolingual]
    kept = _first_occurrences(fates, monolingual)
    words, places = merge_distinct([corpus_words(run.draft, side) for side in SIDES])

    def counted(weights: dict[str, float] | None = None) -> np.ndarray:
        sides = count_words(run, shards, kept, weights)
        totals = np.bincount(np.concatenate(places), np.concatenate(sides), len(words))
        return np.rint(totals).astype(np.int64)

    pieces = likely_pieces(words, counted())
    for side, own in zip(SIDES, places, strict=True):
        _save_pieces(run, side, pieces[own])
    lengths = zip(shards, kept, run.workers.map(_likely_lengths, shards, "Measuring"), strict=True)
    fitting = [mask & (own <= _room(run, shard)) for shard, mask, own in lengths]
    kept = fitting if any(map(np.any, fitting)) else kept
    counts = counted()
    # The default is for two languages. With more, each gets as many pieces as one of two would.
    usual_size = default_size(text_bytes(words, counts) * len(run.recipe.languages) // 2)
    options = replace(options, vocab_size=options.vocab_size or usual_size)
    weights = dict.fromkeys((own for shard in shards for own in shard.languages), 1.0)
    if run.recipe.mixing.temperature != 1:
        weights = _balancing(shards, kept, run.recipe.mixing.temperature)
        counts = counted(weights)
    with_two_i = np.zeros_like(counts)
    if options.capitals and any(map(has_two_i, weights)):
        with_two_i = counted({own: weight * has_two_i(own) for own, weight in weights.items()})
    seen = np.flatnonzero(counts)
    seen = seen[pc.sort_indices(words.take(seen)).to_numpy()]  # which side had it first is chance
    words, counts, with_two_i = words.take(seen), counts[seen], with_two_i[seen]
    recased = _capitals(words, counts - with_two_i, options, two_i=False)
    recased += _capitals(words, with_two_i, options, two_i=True)
    return _trained([(words, counts), *recased], options)


def _first_occurrences(fates: Fates, monolingual: Sequence[DraftShard]) -> list[np.ndarray]:
    """For each shard and side, where a sentence to learn from stands for the first time.

    That is one with a pair that is kept, or is dropped for what is no fault of the sentence.
    """
    harmless = [name for name, rule in fates.every_rule.items() if not rule.of_sentences]
    codes = [fates.names.index(name) for name in ("train", *harmless)]
    train = fates.train_shards
    usable = [np.isin(own, codes) for own in fates.by_shard()[: len(train)]]
    usable += [np.ones(shard.pairs, bool) for shard in monolingual]
    numbered = [*map(sentences, [*train, *monolingual])]
    is_wanted = np.zeros(max(int(numbers.max()) for numbers, _ in numbered) + 1, bool)
    for (numbers, _), rows in zip(numbered, usable, strict=True):
        is_wanted[numbers[:, rows]] = True
    return [is_first & is_wanted[numbers] for numbers, is_first in numbered]


def _balancing(
    shards: Sequence[DraftShard], kept: Sequence[np.ndarray], temperature: float
) -> dict[str, float]:
    """What each language's words weigh. The least is 1, so that no word is rounded away."""
    sizes = Counter[str]()
    for shard, masks in zip(shards, kept, strict=True):
        sizes.update(dict(zip(shard.languages, masks.sum(axis=1).tolist(), strict=True)))
    counts = np.maximum([*sizes.values()], 1)
    weights = balanced(counts, temperature) / counts
    return dict(zip(sizes, (weights / weights.min()).tolist(), strict=True))


def _room(run: Run, shard: DraftShard) -> np.ndarray:
    return np.full((2, 1), run.sections[shard.section].options.max_len - Markers().count)


def _save_pieces(run: Run, side: str, pieces: np.ndarray) -> None:
    write_batch(work_path(run.draft, f"{side}.pieces"), pa.record_batch({"pieces": pieces}))


def _likely_lengths(shard: DraftShard) -> np.ndarray:
    """(2, pairs): about how many ids each sentence is going to have."""
    lengths = []
    for side in SIDES:
        pieces = read_batch(work_path(shard.draft, f"{side}.pieces"))["pieces"].to_numpy()
        lengths.append(shard.words(side).sums(pieces[shard.numbers(side)]))
    return np.stack(lengths)


def _likely_dropped(task: tuple[DraftShard, np.ndarray, list[Judge]]) -> np.ndarray:
    """What the rules that need ids would drop."""
    shard, room, judges = task
    counts, dropped = IdCounts(_likely_lengths(shard), room), np.zeros(shard.pairs, bool)
    for judge in judges:
        dropped |= judge(counts)
    return dropped


def _train(draft: Path, options: Options, counts: dict[str, np.ndarray]) -> SentencePiece:
    languages = dict[str, str](zip(SIDES, options.languages, strict=True))
    lists: list[WordCounts] = []
    for side, own in counts.items():
        words = corpus_words(draft, side)
        two_i = bool(options.capitals) and has_two_i(languages[side])  # which may cost an import
        lists += [(words, own), *_capitals(words, own, options, two_i)]
    return _trained(lists, options)


def _trained(lists: Sequence[WordCounts], options: Options) -> SentencePiece:
    words, counts = zip(*lists, strict=True)
    return train_subwords(pa.concat_arrays(words), np.concatenate(counts), options)


def _capitals(
    words: pa.Array, counts: np.ndarray, options: Options, two_i: bool
) -> list[WordCounts]:
    """What `upper` and `title` would add to these words at the rate of `--capitals`."""
    if not (options.capitals and counts.any()):
        return []
    rows, weights = sample_words(counts, round(min(1 / options.capitals, counts.sum() + 1)))
    some, shares = words.take(rows), np.rint(weights * options.capitals).astype(counts.dtype)
    return [(recase(some, two_i).cast(words.type), shares) for recase in (in_capitals, titled)]
