"""Learn a SentencePiece model from word counts."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sentencepiece import SentencePieceTrainer, sentencepiece_model_pb2

from mtprep.arrays.words import Words, code_points
from mtprep.errors import Error
from mtprep.options.corpus import Options
from mtprep.tokenizers.backend import SPECIAL_TOKENS, Specials
from mtprep.tokenizers.sentencepiece.model import SCORE_STEP, SentencePiece
from mtprep.tokenizers.sentencepiece.pieces import BYTE_PIECES, LONGEST_PIECE, SPACE_MARK
from mtprep.tokenizers.word_once import lowercased

BYTES_A_PIECE = 250  # rare words are sampled as if the corpus had this much text for each piece
LONGEST = 1000  # characters; the trainer skips lines over 4,192 bytes, so longer words are cut
COMMON = 3  # occurrences from which a word is likely to get pieces of its own
RARE_PIECE = 2  # characters
# Candidates that a unigram model is pruned from. The library's million, with two rounds for each
# pruning, take longer and give more tokens.
SEEDS_A_PIECE = 4
HEAVIEST = 500  # times the rarest word; heavier ones get their pieces all the same
THREADS = 4  # a unigram model depends on this number, so it must not follow the machine
FIXED_PIECES = len(SPECIAL_TOKENS) + 256 + 1  # special tokens, bytes, and the space mark
UNLEARNED = f"{SPACE_MARK}▅\0"  # these mean something else to the trainer


def text_bytes(words: pa.Array, counts: np.ndarray) -> int:
    return int(counts @ pc.binary_length(words).to_numpy() + counts.sum())


def default_size(size: int) -> int:
    """Four times the square root of the text's size, to the nearest 1,000, from 2,000 to 32,000.

    >>> default_size(3_900_000), default_size(1_300_000_000)  # Multi30k, WMT14
    (8000, 32000)
    """
    return min(32_000, max(2_000, int(round(4 * math.sqrt(size), -3))))


def likely_pieces(words: pa.Array, counts: np.ndarray) -> np.ndarray:
    """About how many pieces each word is going to take, before there is a model to ask.

    A rare word is taken to be as hard to cut as random letters, which errs towards leaving a
    long sentence out of the training. That does no harm, where learning from junk does.
    """
    characters = pc.utf8_length(words).to_numpy()
    per_piece = np.where(counts < COMMON, RARE_PIECE, LONGEST_PIECE)
    return np.minimum(-(-characters // per_piece), 2**15 - 1).astype(np.int16)


def train_subwords(words: pa.Array, counts: np.ndarray, options: Options) -> SentencePiece:
    """A BPE or unigram model with byte fallback, for distinct words with these counts."""
    in_all = text_bytes(words, counts)
    size = options.vocab_size or default_size(in_all)
    room = size - FIXED_PIECES - len(options.tags)
    if room < 1:
        raise Error(
            f"--vocab-size must be at least {size - room + 1} with SentencePiece, not {size}: "
            "the special tokens and the 256 bytes each need a piece."
        )
    rows, weights = sample_words(
        counts, max(1, round(in_all / (BYTES_A_PIECE * max(size, 32_000))))
    )
    words = lowercased(words.take(rows)) if options.lowercase else words.take(rows)
    words = _with_learned_characters(words, weights, room)
    train = _unigram if options.tokenizer == "unigram" else _bpe
    return SentencePiece(train(words, weights, size, options.tags))


def _bpe(texts: pa.Array, weights: np.ndarray, size: int, tags: Sequence[str]) -> bytes:
    from mtprep.tokenizers.sentencepiece.bpe_learning import learn_pieces

    reserved = [*SPECIAL_TOKENS, *tags, *BYTE_PIECES]
    # Text that spells a reserved piece must not have it learned a second time.
    spelled = "|".join(map(re.escape, [*SPECIAL_TOKENS, *tags]))
    words = Words.cut(pc.replace_substring_regex(texts, spelled, " "))
    weights = np.bincount(words.rows.values, np.repeat(weights, words.rows.lengths))
    learned = learn_pieces(words.distinct, weights.astype(np.int64), size - len(reserved))

    proto = sentencepiece_model_pb2.ModelProto(
        trainer_spec=_settings(size, tags) | {"model_type": "BPE"},
        normalizer_spec={"name": "identity", "precompiled_charsmap": b""},
    )
    types = dict.fromkeys(BYTE_PIECES, "BYTE") | {SPECIAL_TOKENS[3]: "UNKNOWN"}
    for piece in reserved:
        proto.pieces.add(piece=piece, score=0, type=types.get(piece, "CONTROL"))
    for rank, piece in enumerate(learned):
        proto.pieces.add(piece=piece, score=-rank)
    return proto.SerializeToString()


def _unigram(texts: pa.Array, weights: np.ndarray, size: int, tags: Sequence[str]) -> bytes:
    # The trainer's time and memory follow the weights' sum, so that must not grow with the text.
    weights = np.minimum(np.rint(weights / weights.min()), HEAVIEST).astype(int)
    model = io.BytesIO()
    try:
        SentencePieceTrainer.train(
            sentence_iterator=_lines(texts.to_pylist(), weights),
            input_format="tsv",
            model_writer=model,
            model_type="unigram",
            normalization_rule_name="identity",
            seed_sentencepiece_size=SEEDS_A_PIECE * size,
            num_sub_iterations=1,
            num_threads=THREADS,
            minloglevel=2,
            **_settings(size, tags),
        )
    except RuntimeError as error:
        raise Error(f"SentencePiece cannot learn a vocabulary from this text: {error}") from error
    return _with_rounded_scores(model.getvalue())


def _settings(size: int, tags: Sequence[str]) -> dict[str, Any]:
    """What both kinds of model have in their `TrainerSpec`."""
    settings = {"vocab_size": size, "hard_vocab_limit": False, "control_symbols": list(tags)}
    for id_, name in enumerate(Specials._fields):
        settings |= {f"{name}_id": id_, f"{name}_piece": SPECIAL_TOKENS[id_]}
    return settings | {"byte_fallback": True, "character_coverage": 1.0}


def _with_rounded_scores(model: bytes) -> bytes:
    """The unigram model with scores that add up exactly in float32.

    Otherwise rounding decides between equally good cuts (2|00|0 or 2|0|00), and does so
    differently for a word alone, for the word in a sentence, and in TF Text.
    """
    proto = sentencepiece_model_pb2.ModelProto.FromString(model)
    for piece in proto.pieces:
        piece.score = round(piece.score / SCORE_STEP) * SCORE_STEP
    return proto.SerializeToString()


def sample_words(counts: np.ndarray, floor: int) -> tuple[np.ndarray, np.ndarray]:
    """Which words the trainer sees, and with what weight.

    Its time follows the number of distinct words, and most are rare. A word seen less than
    `floor` times is taken with chance count / floor and weighs `floor`, so that each run of
    letters keeps its expected frequency.
    """
    mass = np.minimum(counts, floor)
    np.cumsum(mass, out=mass)
    rows = np.searchsorted(mass, np.arange(floor, mass[-1] + 1, floor))
    return rows, np.maximum(counts[rows], floor)


def _with_learned_characters(words: pa.Array, weights: np.ndarray, room: int) -> pa.Array:
    """The words, with a space for each character that is left to byte fallback.

    Every character that the trainer sees gets a piece. They may take three quarters of the room.
    """
    points = code_points(words)
    counts = np.bincount(points.values, np.repeat(weights, points.lengths))
    ranked = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    left_out = {*ranked[max(1, room * 3 // 4) :].tolist(), *map(ord, UNLEARNED)}
    if left_out.isdisjoint(ranked.tolist()):
        return words
    text = "\n".join(words.to_pylist()).translate(dict.fromkeys(left_out, " "))
    return pa.array(text.split("\n"), words.type)


def _lines(words: list[str], weights: np.ndarray) -> Iterator[str]:
    for word, weight in zip(words, weights.tolist(), strict=True):
        for start in range(0, len(word), LONGEST):
            yield f"{word[start : start + LONGEST]}\t{weight}"
