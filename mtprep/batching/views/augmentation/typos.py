"""Slips of the finger in the source. Digits and punctuation stay, so that the target stays true."""

import re

import numpy as np

from mtprep.arrays.hashes import scrambled
from mtprep.arrays.ragged import Ragged, ranges
from mtprep.arrays.words import code_points, from_code_points, marked
from mtprep.batching.views.augmentation.block import Block, Texts, has_few, where

CHARACTERS_A_TYPO = 60  # after the first
LEFT_OUT, DOUBLED, SWAPPED, MISTYPED = range(4)  # what happens to the second of two letters

_KEY_ROWS = "qwertyuiop", "asdfghjkl", "zxcvbnm"
_NEIGHBOURS = np.zeros((128, 2), np.uint32)  # by code point; at a row's end, the same key twice
for _row in (*_KEY_ROWS, *map(str.upper, _KEY_ROWS)):
    _keys = [*map(ord, _row)]
    _NEIGHBOURS[_keys] = np.transpose([[_keys[1], *_keys[:-1]], [*_keys[1:], _keys[-2]]])
# With kana and Hangul. A wrong one is another word, and no typo.
_IDEOGRAPH = "[\u2e80-\ud7af\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]"


def typos(block: Block) -> Texts:
    points = code_points(block.src)
    places, seeds = _places(points, block.seeds)
    mistyped = from_code_points(_mistyped(points, places, seeds))
    return where(has_few(_IDEOGRAPH, block.src), (mistyped, block.tgt), block)


def _is_typed(character: str) -> bool:
    return character.isalpha() and not re.match(_IDEOGRAPH, character)


def _places(points: Ragged, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where typos fall, on letters that follow a letter, and a seed for each."""
    is_letter = marked(points.values, _is_typed)
    is_second = np.concatenate([[False], is_letter[:-1] & is_letter[1:], [False]])
    is_second[points.offsets] = False
    possible = np.flatnonzero(is_second)
    bounds = np.searchsorted(possible, points.offsets)
    counts = np.minimum(1 + points.lengths // CHARACTERS_A_TYPO, np.diff(bounds))
    text, nth = np.repeat(np.arange(len(points)), counts), ranges(0 * counts, counts)
    seeds = scrambled(seeds[text] + nth.astype(np.uint64))
    chosen = possible[bounds[text] + _below(np.diff(bounds)[text], seeds)]
    places, firsts = np.unique(chosen, return_index=True)
    is_apart = np.diff(places, prepend=-2) > 1  # two typos must not share a letter
    return places[is_apart], scrambled(seeds[firsts[is_apart]])


def _mistyped(points: Ragged, places: np.ndarray, seeds: np.ndarray) -> Ragged:
    values = points.values.copy()
    first, second = values[places - 1], values[places]
    beside = _NEIGHBOURS[np.minimum(second, 127), _below(2, scrambled(seeds))]
    can_swap = first != second
    way = _below(2 + can_swap + (beside > 0), seeds)
    way[(way == SWAPPED) & ~can_swap] = MISTYPED
    values[places - 1] = np.where(way == SWAPPED, second, first)
    second = np.select([way == SWAPPED, way == MISTYPED], [first, beside], second)
    times = np.select([way == LEFT_OUT, way == DOUBLED], [0, 2], 1)
    runs = Ragged.from_lengths(np.repeat(second, times), times)
    return points.with_values(values).with_runs(places, runs)


def _below(limits: np.ndarray | int, seeds: np.ndarray) -> np.ndarray:
    """For each seed, a whole number from 0 that is below its limit."""
    return (seeds % np.asarray(limits, np.uint64)).astype(np.int64)
