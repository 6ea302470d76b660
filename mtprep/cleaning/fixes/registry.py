"""The fixes, which of them a run uses, and what they make of a side's sentences."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtprep.cleaning.evidence import Block, Side
from mtprep.cleaning.fixes import escapes, markup, mojibake, tokenized
from mtprep.errors import Error
from mtprep.options.checks import refuse
from mtprep.options.cleaning import FIX_NAMES, NO_FIX, OWN_FIX, SLIPS, Cleaning


@dataclass(frozen=True)
class Fix:
    name: str
    mends: str  # for people
    mend: Callable[[str, str], str]  # from a sentence and its language
    sign: str | None = (
        None  # an RE2 pattern for the words that call for it. None: try every sentence
    )
    is_safe: bool = False  # it changes no text that was right, so `strict` has it
    libraries: tuple[str, ...] = ()


# In the order in which they apply: each may uncover work for the later ones.
FIXES = (
    Fix("escapes", "references such as &amp;", escapes.mend, escapes.SIGN, is_safe=True),
    Fix("mojibake", "wrongly decoded UTF-8", mojibake.mend, mojibake.SIGN, True, ("ftfy",)),
    Fix("markup", "HTML, XML and forum tags", markup.mend, markup.SIGN),
    Fix(
        "tokenized",
        "spaces that a tokenizer put in",
        tokenized.mend,
        tokenized.SIGN,
        False,
        ("sacremoses",),
    ),
)
UNSPOILING = FIXES[:3]  # those that change a sentence's letters, by which leaks are found


class Mended(NamedTuple):
    text: pa.Array  # all sentences
    fixes: dict[int, list[str]]  # of the rows that have changed


def chosen_fixes(options: Cleaning) -> list[Fix]:
    """Those of `--fix` and, under `strict`, the safe ones. The user's own come last."""
    names = {name for name in options.fix if isinstance(name, str)}
    if OWN_FIX in names:
        refuse("--fix", OWN_FIX, f"some of {', '.join(FIX_NAMES)}, or in Python a function")
    by_level = options.clean == "strict" and NO_FIX not in names
    chosen = [fix for fix in FIXES if fix.name in names or (fix.is_safe and by_level)]
    for function in filter(callable, options.fix):
        name = getattr(function, "__name__", "")
        name = name if name.isidentifier() else OWN_FIX
        chosen.append(Fix(name, "your own fix", partial(_by_user, function, name)))
    return chosen


def mends_slips(options: Cleaning) -> bool:
    return SLIPS in options.fix or (options.clean == "strict" and NO_FIX not in options.fix)


def mended(side: Side, fixes: Sequence[Fix]) -> Mended:
    signs = [fix.sign for fix in fixes]
    rows = np.arange(len(side.text))
    if all(signs):
        rows = np.flatnonzero(side.has_word("|".join(f"(?:{sign})" for sign in signs)))
    texts, applied = [], {}
    for row, before in zip(rows.tolist(), side.text.take(rows).to_pylist(), strict=True):
        text, names = before, []
        for fix in fixes:
            if (after := fix.mend(text, side.language)) != text:
                text = after
                names.append(fix.name)
        if text != before:
            texts.append(text)
            applied[row] = names
    if not applied:
        return Mended(side.text, {})
    changed = np.zeros(len(side.text), bool)
    changed[[*applied]] = True
    return Mended(
        pc.replace_with_mask(side.text, changed, pa.array(texts, side.text.type)), applied
    )


def sentences_mended(fixes: Sequence[Fix], text: pa.Array, language: str) -> Iterator[set[int]]:
    """The rows that each built-in fix would change, for a few sentences that are not split."""
    words = pc.utf8_split_whitespace(text)
    numbered, row_of_word = pc.dictionary_encode(words.values), pc.list_parent_indices(words)
    for fix in fixes:
        has_sign = pc.match_substring_regex(numbered.dictionary, fix.sign).take(numbered.indices)
        rows = pc.unique(row_of_word.filter(has_sign))
        suspects = zip(rows.to_pylist(), text.take(rows).to_pylist(), strict=True)
        yield {row for row, sentence in suspects if fix.mend(sentence, language) != sentence}


def changed_pairs(block: Block, fixes: Sequence[Fix]) -> Block:
    """The pairs that the fixes would change, as they would then be."""
    src, tgt = (mended(side, fixes) for side in block)
    rows = np.array(sorted(src.fixes | tgt.fixes), np.int64)
    text = pa.record_batch({"src": src.text.take(rows), "tgt": tgt.text.take(rows)})
    return Block.of(text, (block.src.language, block.tgt.language))


def _by_user(function: Callable[..., object], name: str, text: str, language: str) -> str:
    if not isinstance(after := function(text), str):
        raise Error(f"The fix {name} must return the text, mended or not, and gave {after!r}.")
    return after
