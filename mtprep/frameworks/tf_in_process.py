"""A tokenizer that cannot run in a graph, called from one. It works but cannot be exported."""

from itertools import chain
from threading import Lock

import numpy as np
import pyarrow as pa
import tensorflow as tf

from mtprep.frameworks.tf_ragged import ragged
from mtprep.ragged import Ragged
from mtprep.tokenizers.tokenizer import Tokenizer

REMEMBERED = 500_000  # words whose ids are kept from one call to the next


class InProcess:
    """Raw strings to the tokenizer's ids and back."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        backend = tokenizer.backend
        self.tokenizer = tokenizer
        self.word_once = backend.word_once and backend.holds_lock and backend.normalizes
        self._known: dict[bytes, tuple[int, ...]] = {}
        self._lock = Lock()

    def encode(self, texts: tf.Tensor) -> tf.RaggedTensor:
        values, offsets = tf.numpy_function(self._encode, [texts], [tf.int64] * 2, stateful=False)
        return ragged(tf.reshape(values, [-1]), tf.reshape(offsets, [-1]))

    def decode(self, ids: tf.Tensor) -> tf.Tensor:
        def decode(rows: np.ndarray) -> np.ndarray:
            return np.array([text.encode() for text in self.tokenizer.decode(rows)], object)

        return tf.reshape(tf.numpy_function(decode, [ids], tf.string, stateful=False), [-1])

    def _encode(self, texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ids = self._of_words(texts.tolist()) if self.word_once else self._of_texts(texts.tolist())
        return ids.values.astype(np.int64), ids.offsets.astype(np.int64)

    def _of_texts(self, texts: list[bytes]) -> Ragged:
        return self.tokenizer.encode_arrow(pa.array(texts, pa.large_binary()).cast("large_string"))

    def _of_words(self, words: list[bytes]) -> Ragged:
        """spaCy is so slow that remembering its answers pays."""
        with self._lock:
            if len(self._known) > REMEMBERED:
                self._known = {}
            if new := [word for word in words if word not in self._known]:
                self._known.update(zip(new, map(tuple, self._of_texts(new).tolist()), strict=True))
            rows = [self._known[word] for word in words]
        values = np.fromiter(chain.from_iterable(rows), np.int64)
        return Ragged.from_lengths(values, np.fromiter(map(len, rows), np.int64))
