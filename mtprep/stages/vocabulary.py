"""Build a vocabulary from the kept training pairs, or take the one that the user brings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from mtprep.options import SIDES, Options
from mtprep.stages.draft import Run, corpus_words
from mtprep.stages.fates import Fates
from mtprep.stages.splitting import count_words
from mtprep.stages.word_lists import word_lists
from mtprep.tokenizers.sentencepiece import SentencePiece
from mtprep.tokenizers.subword_training import train_subwords
from mtprep.tokenizers.tokenizer import lowercased
from mtprep.tokenizers.vocabulary import Vocabulary
from mtprep.tokenizers.word_list import Splitter


@dataclass(frozen=True)
class Built:
    vocabulary: Vocabulary
    # For a word vocabulary, what it lacks on each side. Its words' ids are then saved already.
    words: dict[str, Any] = field(default_factory=dict)


def build_vocabulary(
    run: Run, fates: Fates, given: Vocabulary | None, splitters: Sequence[Splitter]
) -> Built:
    if splitters:
        return Built(*word_lists(run, fates, splitters, given))
    if given:
        return Built(given)
    counts = dict(zip(SIDES, count_words(run, fates.shards, fates.masks("train")), strict=True))
    groups = [{side: counts[side]} for side in SIDES] if run.options.separate_vocab else [counts]
    models = list(run.workers.map(partial(_train, run.draft, run.options), groups, "Training"))
    return Built(Vocabulary.of(models[0], models[-1], run.options))


def _train(draft: Path, options: Options, counts: dict[str, np.ndarray]) -> SentencePiece:
    seen = [corpus_words(draft, side).filter(counts[side] > 0) for side in counts]
    words = pa.concat_arrays(seen)
    weights = np.concatenate([side_counts[side_counts > 0] for side_counts in counts.values()])
    return train_subwords(lowercased(words) if options.lowercase else words, weights, options)
