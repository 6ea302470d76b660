"""The files of a corpus that is being prepared. A task is given their names, never their text."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from mtprep.cleaning.block import Block, Side
from mtprep.options import SIDES, Options
from mtprep.store.arrow_files import read_batch
from mtprep.store.writing import WORK
from mtprep.words import Words
from mtprep.workers import Workers

EXCLUDE = "exclude"  # the split of test sets that are read only to be kept out of train


@dataclass(frozen=True)
class Run:
    draft: Path
    options: Options
    workers: Workers


@dataclass(frozen=True)
class DraftShard:
    draft: Path
    name: str
    input: int  # which part it came from
    split: str
    pairs: int
    languages: tuple[str, str]

    @property
    def text_path(self) -> Path:
        folder = self.draft / WORK if self.split == EXCLUDE else self.draft
        return folder / f"{self.name}.text.arrow"

    @property
    def ids_path(self) -> Path:
        return self.draft / f"{self.name}.ids.arrow"

    def work_path(self, what: str) -> Path:
        return work_path(self.draft, f"{self.name}.{what}")

    def text(self) -> pa.RecordBatch:
        return read_batch(self.text_path)

    def words(self, side: str) -> Words:
        return Words.from_arrow(read_batch(self.work_path("words"))[side])

    def numbers(self, side: str) -> np.ndarray:
        """Where each of `words(side).distinct` is among the distinct words of the whole corpus."""
        return read_batch(self.work_path(f"{side}.numbers"))["number"].to_numpy()

    def block(self) -> Block:
        text = self.text()
        sides = zip(SIDES, self.languages, strict=True)
        return Block(*(Side(language, text[side], self.words(side)) for side, language in sides))


def work_path(draft: Path, name: str) -> Path:
    return draft / WORK / f"{name}.arrow"


def corpus_words(draft: Path, side: str) -> pa.Array:
    """The distinct words of one side of the whole corpus, in order of first occurrence."""
    return read_batch(work_path(draft, f"{side}.words"))["word"]
