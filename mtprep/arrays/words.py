"""Sentences as numbers into a list of their distinct words.

A corpus has tens of times fewer distinct words than words. Whatever is slow (Unicode
normalisation, a tokenizer, a regular expression) is done once for each distinct word.
"""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtprep.arrays.ragged import Ragged, bounds
from mtprep.arrays.strings import from_utf8, utf8

if TYPE_CHECKING:
    from mtprep.arrays.numbering import Numbering

# Characters that `normalize` leaves alone wherever they stand. A word made of these skips Python.
STABLE = (
    *((0x21, 0x7E), (0xA1, 0x2FF), (0x391, 0x3CE), (0x400, 0x482), (0x621, 0x64A)),
    *((0x2010, 0x2027), (0x20A0, 0x20C0), (0x3001, 0x3029), (0x3041, 0x3096), (0x30A0, 0x30FF)),
    *((0x4E00, 0x9FFF), (0xAC00, 0xD7A3), (0xFF01, 0xFF5E)),
)
IS_STABLE = np.zeros(1 << 16, bool)  # by code point
for _first, _last in STABLE:
    IS_STABLE[_first : _last + 1] = True
_UNSTABLE = (~IS_STABLE).astype(np.int64)
BYTES_A_WORD = 50  # of text for each distinct word, as a first guess


def normalize(text: str, lowercase: bool = False) -> str:
    r"""The text with its whitespace trimmed and collapsed, and its accents composed (NFC).

    >>> normalize(" scho\u0308n\u00a0 warm ")
    'schön warm'
    """
    return unicodedata.normalize("NFC", " ".join((text.lower() if lowercase else text).split()))


@dataclass(frozen=True)
class Words:
    """Normalised sentences: sentence i is the words of `distinct` that `rows[i]` names."""

    distinct: pa.Array
    rows: Ragged

    @classmethod
    def split(cls, text: pa.Array) -> "Words":
        """The words of each string, as `normalize(string).split()` gives them."""
        numbering = _numbering(text.nbytes // BYTES_A_WORD)
        rows, as_written = numbering.words(text), numbering.distinct()
        changed, replacements = _changed_by_normalising(as_written)
        if not len(changed):
            return cls(as_written, rows)
        instead = Ragged(numbering.whole(replacements.values), replacements.offsets.to_numpy())
        return cls(numbering.distinct(), rows)._replaced(changed, instead)

    @classmethod
    def cut(cls, text: pa.Array, keep_empty: bool = False) -> "Words":
        """What stands between the spaces of each string, as it is written."""
        numbering = _numbering(text.nbytes // BYTES_A_WORD)
        rows = numbering.words(text, keep_empty)
        return cls(numbering.distinct(), rows)

    @classmethod
    def from_arrow(cls, lists: pa.Array) -> "Words":
        """From lists of strings, which may be dictionary-encoded already."""
        encoded = lists.values.dictionary_encode()
        return cls(encoded.dictionary, Ragged(encoded.indices.to_numpy(), lists.offsets.to_numpy()))

    def to_arrow(self) -> pa.Array:
        words = pa.DictionaryArray.from_arrays(self.rows.values, self.distinct, safe=False)
        return pa.LargeListArray.from_arrays(self.rows.offsets.astype(np.int64), words)

    def take(self, rows: np.ndarray) -> "Words":
        return Words(self.distinct, self.rows.take(rows))

    def compacted(self) -> "Words":
        """The same sentences, without the distinct words that none of them has."""
        used = np.zeros(len(self.distinct), bool)
        used[self.rows.values] = True
        if used.all():
            return self
        renumbered = np.cumsum(used, dtype=np.int32) - 1
        rows = self.rows.with_values(renumbered.take(self.rows.values))
        return Words(self.distinct.filter(used), rows)

    def respelled(self, numbers: np.ndarray, lists: pa.Array) -> "Words":
        """The same sentences, with each of these distinct words replaced by a list of words."""
        size = len(self.distinct)
        replacements = Ragged(size + np.arange(len(lists.values)), lists.offsets.to_numpy())
        table = Ragged(np.arange(size), np.arange(size + 1)).replace(numbers, replacements)
        spelled = pa.concat_arrays([self.distinct, lists.values]).take(table.values)
        distinct, (renumbered,) = merge_distinct([spelled])
        return Words(distinct, self.rows.expand(table.with_values(renumbered)))

    def _replaced(self, gone: np.ndarray, instead: Ragged) -> "Words":
        """With other words in place of a few, which leave the list.

        The list's last words move into the gaps, so most sentences stay as they are.
        """
        size, left = len(self.distinct), len(self.distinct) - len(gone)
        gaps, movers = gone[gone < left], np.setdiff1d(np.arange(left, size), gone)
        order, numbers = np.arange(left), np.arange(size, dtype=np.int32)
        order[gaps], numbers[movers] = movers, gaps
        table = Ragged(numbers, np.arange(size + 1))
        table = table.replace(gone, instead.with_values(numbers[instead.values]))
        is_affected = np.zeros(size, bool)
        is_affected[gone] = is_affected[movers] = True
        redone = np.flatnonzero(self.sums(is_affected))
        rows = self.rows.replace(redone, self.rows.take(redone).expand(table))
        return Words(self.distinct.take(order), rows)

    def sentences(self) -> pa.Array:
        """The normalised text of each sentence."""
        words = self.distinct.take(self.rows.values)
        lists = pa.LargeListArray.from_arrays(self.rows.offsets.astype(np.int64), words)
        return pc.binary_join(lists, pa.scalar(" ", words.type))

    def sums(self, by_word: np.ndarray) -> np.ndarray:
        """For each sentence, the sum of a whole number that is given for each distinct word."""
        return self.rows.sums_of(by_word)

    def counts(self, kept: np.ndarray) -> np.ndarray:
        """How often each distinct word occurs in the sentences that a mask keeps."""
        return self.rows.counts(len(self.distinct), kept)


def merge_distinct(lists: Sequence[pa.Array]) -> tuple[pa.Array, list[np.ndarray]]:
    """The distinct strings of several arrays, and where each array's strings are among them."""
    numbering = _numbering(sum(map(len, lists)) // 3)
    places = [numbering.whole(strings) for strings in lists]
    return numbering.distinct(), places


def code_points(strings: pa.Array) -> Ragged:
    """Each string as a row of Unicode code points."""
    data, _ = utf8(strings)
    points = np.frombuffer(str(data.data, "utf-8").encode("utf-32-le"), np.uint32)
    return Ragged.from_lengths(points, pc.utf8_length(strings).to_numpy())


def from_code_points(points: Ragged) -> pa.Array:
    """The reverse."""
    text = str(np.ascontiguousarray(points.values, np.uint32).data, "utf-32-le")
    wide = np.flatnonzero(points.values >= 0x80)
    more_bytes = bounds(np.searchsorted([0x80, 0x800, 0x10000], points.values[wide], side="right"))
    offsets = points.offsets + more_bytes[np.searchsorted(wide, points.offsets)]
    return from_utf8(np.frombuffer(text.encode(), np.uint8), offsets)


def marked(points: np.ndarray, test: Callable[[str], bool]) -> np.ndarray:
    """For each code point, whether its character passes a test."""
    return _by_character(points, test, bool).take(points)


def character_sums(strings: pa.Array, value: Callable[[str], int]) -> np.ndarray:
    """For each string, the sum of `value` over its characters, modulo 2**64."""
    table = _by_character(code_points(strings).values, lambda own: value(own) % 2**64, np.uint64)
    return character_totals(strings, table.view(np.int64)).view(np.uint64)


def _by_character(points: np.ndarray, value: Callable[[str], int], dtype: type) -> np.ndarray:
    """A table by code point. `value` is asked once for each character that occurs."""
    table: np.ndarray = np.zeros(int(points.max(initial=0)) + 1, dtype)
    table[points] = 1
    present = np.flatnonzero(table)
    table[present] = np.array([value(chr(point)) for point in present.tolist()], dtype)
    return table


def character_totals(strings: pa.Array, table: np.ndarray) -> np.ndarray:
    """The same from a table of int64 by code point, whose last entry holds for all higher ones."""
    from mtprep.arrays.kernels.rows import add_up_characters

    totals = np.empty(len(strings), np.int64)
    add_up_characters(*utf8(strings), table, totals)
    return totals


def _changed_by_normalising(words: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """Which words change, and into what: another word, none, or several (at a no-break space)."""
    odd = np.flatnonzero(character_totals(words, _UNSTABLE))
    written = words.take(odd).to_pylist()
    redone = [normalize(word).split() for word in written]
    changed = [n for n, word in enumerate(written) if redone[n] != [word]]
    return odd[changed], pa.array([redone[n] for n in changed], pa.list_(words.type))


def _numbering(expected: int) -> "Numbering":
    from mtprep.arrays.numbering import Numbering

    return Numbering(expected)
