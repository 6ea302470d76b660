"""Each side has a number that the other lacks, or only one has digits, for a large number.

Otherwise a number on one side proves nothing: the other may spell it out, or name the month.
"""

import re
from collections import Counter

import numpy as np
import pyarrow.compute as pc

from mtprep.cleaning.block import Block, Side
from mtprep.ragged import Ragged

SPELLED = 31  # numbers up to this one are often written in words

_DIGIT = r"\p{Nd}"
# Translators convert these to metric units.
_IMPERIAL = (
    r"(?i)(^|\PL)(miles?|mph|yards?|feet|foot|ft|inch(es)?|acres?|gallons?|pounds?|lbs?|ounces?"
    r"|oz|degrees|fahrenheit)(\PL|$)|°F"
)


def disagree(block: Block) -> np.ndarray:
    differ = block.src.has_word(_DIGIT) | block.tgt.has_word(_DIGIT)
    src, tgt = map(_numbers, block.take(np.flatnonzero(differ)))
    differ[differ] = [a != b and _conflict(a, b) for a, b in zip(src, tgt, strict=True)]
    for side in block.take(suspects := np.flatnonzero(differ)):
        converted = pc.match_substring_regex(side.text, _IMPERIAL)
        differ[suspects[converted.to_numpy(zero_copy_only=False)]] = False
    return differ


def _numbers(side: Side) -> list[list[int]]:
    """Each sentence's runs of digits, in any script."""
    words = side.words
    with_digits = pc.indices_nonzero(pc.match_substring_regex(words.distinct, _DIGIT)).to_numpy()
    runs = [re.findall(r"\d+", word) for word in words.distinct.take(with_digits).to_pylist()]
    lengths = np.zeros(len(words.distinct), np.int64)
    lengths[with_digits] = [len(of_word) for of_word in runs]
    values = np.array([int(run[:18]) for of_word in runs for run in of_word], np.int64)
    return words.rows.expand(Ragged.from_lengths(values, lengths)).tolist()


def _conflict(src: list[int], tgt: list[int]) -> bool:
    if not src or not tgt:
        return max(src + tgt) > SPELLED
    ours, theirs = Counter(filter(None, src)), Counter(filter(None, tgt))
    ours, theirs = ours - theirs, theirs - ours
    for own, other in ((ours, theirs), (theirs, ours)):
        for hour in [number for number in own if 12 < number <= 24]:  # 19 Uhr is 7 pm
            both = min(own[hour], other[hour - 12])
            own[hour] -= both
            other[hour - 12] -= both
    # The same digits may be grouped in another way: 1,250,000 and 1.25 million and 125万.
    left, right = (sorted("".join(map(str, n.elements())).replace("0", "")) for n in (ours, theirs))
    return bool(left and right) and left != right
