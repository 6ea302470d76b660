"""A column of texts to a pretrained model's ids, with each distinct word tokenized once."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtprep.ragged import Ragged
from mtprep.tokenizers.huggingface import HuggingFace
from mtprep.words import Words, merge_distinct
from mtprep.workers import Workers

BLOCK_BYTES = 8 << 20


def encode_texts(
    backend: HuggingFace, runs: Sequence[pa.Array], workers: Workers
) -> Iterator[Ragged]:
    """The ids of each text, without markers, a block at a time.

    This is not `Tokenizer.encode_arrow`, which gives the library a whole text for the sake of
    one unusual character. Few sentences have one, but many documents do.
    """
    blocks = list(_blocks(pa.chunked_array(runs, pa.large_string())))
    if not backend.word_once:
        return workers.map(backend.encode, blocks, "Tokenizing")
    split = list(workers.map(partial(_split, backend.spaces), blocks, "Splitting"))
    distinct, places = merge_distinct([words.distinct for words in split])
    word_ids, in_context = backend.encode(distinct), backend.needs_context(distinct)

    def gather(n: int) -> Ragged:
        ids = split[n].rows.expand(word_ids.take(places[n]))
        if not in_context[places[n]].any():
            return ids
        rows = np.flatnonzero(split[n].sums(in_context[places[n]]))
        return ids.replace(rows, backend.encode(blocks[n].take(rows)))

    return workers.map(gather, range(len(blocks)), "Tokenizing")


def _blocks(texts: pa.ChunkedArray) -> Iterator[pa.Array]:
    step = max(1, len(texts) * BLOCK_BYTES // max(1, texts.nbytes))
    return (texts[start : start + step].combine_chunks() for start in range(0, len(texts), step))


def _split(spaces: str, texts: pa.Array) -> Words:
    """The words between the spaces, as they are written."""
    for space in set(spaces) & set("\t\n\r"):  # the others are too rare to be worth a pass
        texts = pc.replace_substring(texts, space, " ")
    return Words.from_arrow(pc.split_pattern(texts, " "))
