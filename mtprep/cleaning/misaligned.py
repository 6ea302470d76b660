"""Sides that do not translate each other, by a dictionary that is learned from the corpus itself.

Each term gets a few partners, the terms that occur opposite it most faithfully, and a reliability:
how often a partner, or the term itself, really is there. A pair's score weighs up the log odds of
its terms' hits and misses. Where little is known the odds stay even, and nothing is dropped.

The pairs fall into folds, and each fold is judged by what the others taught. So no pair can vouch
for itself, or for a copy of itself.
"""

from dataclasses import dataclass, fields

import numpy as np

from mtprep.cleaning import ratio
from mtprep.cleaning.block import Block, Fitted
from mtprep.cleaning.duplicate import scrambled
from mtprep.cleaning.terms import BITS, Sets, terms
from mtprep.options import SIDES
from mtprep.ragged import Ragged

THRESHOLD = 0.95
FOLDS = 8
PARTNERS = 3
ENOUGH = 300  # occurrences of a term that are counted; of a commoner one, a share is
LONGEST = 100  # terms; a longer sentence costs much and teaches little
WEAKEST = 0.05  # the Dice coefficient of a partner,
RUNNER_UP = 0.2  # and its least share of the best partner's
MOST_RELIABLE = 0.9
PRIOR = 1.0  # the occurrences that a guess at a term's reliability is worth
# Crawled sentences that were paired by mistake share names, numbers and a topic: that is why they
# were paired. So a hit counts for less than its odds, and the same term on both sides for little.
STRONGEST_HIT, PARTNER_WEIGHT, SAME_WEIGHT = 2.0, 0.6, 0.1
DAMPING = 0.7  # a score is divided by the number of terms to this power
LENGTH_WEIGHT = 0.06  # of the difference in length, which grows as the root of the length


@dataclass(frozen=True)
class Lexicon:
    """What is known of one side's terms. Entry e has a place e * FOLDS + fold for each fold."""

    entries: np.ndarray  # for each term; 0 stands for all that are too rare to have their own
    partners: np.ndarray  # PARTNERS for each place, best first; -1 for none
    frequency: np.ndarray  # for each place: the share of the other side's terms that are a hit
    reliability: np.ndarray  # for each place


def fit(sample: Block) -> Fitted:
    sides = [terms(side.words) for side in sample]
    folds = _folds(sides[0])
    counts = [np.bincount(side.members, minlength=1 << BITS) for side in sides]
    known = [np.flatnonzero(count > 1) for count in counts]
    entries = np.zeros((2, 1 << BITS), np.int32)
    for numbering, of_side in zip(entries, known, strict=True):
        numbering[of_side] = np.arange(1, len(of_side) + 1)
    places = [e[s.members] * FOLDS + folds[s.rows] for e, s in zip(entries, sides, strict=True)]
    sizes = [(len(of_side) + 1) * FOLDS for of_side in known]
    seen = [_in_other_folds(p, size) for p, size in zip(places, sizes, strict=True)]
    ends, dice = _associations(sides, places, seen)

    fitted = ratio.fit(sample)
    for own, other in ((0, 1), (1, 0)):
        best = _best(ends[own], ends[other], dice, sizes[own])
        partners = np.concatenate([[-1], known[other]])[best].astype(np.int32)
        hitting = np.where(partners < 0, 0, counts[other][partners]).sum(1)
        itself = np.repeat(np.concatenate([[0], counts[other][known[own]]]), FOLDS)
        frequency = (hitting + itself + 1) / (len(sides[other].keys) + 1)
        lexicon = Lexicon(entries[own], partners, frequency.astype(np.float32), np.zeros(0))
        _, hits, chance = _hits(lexicon, places[own], sides[own], sides[other])
        reliability = _reliability(places[own], hits, chance, seen[own])
        arrays = vars(lexicon) | {"reliability": reliability}
        fitted |= {f"{SIDES[own]}.{name}": array.ravel() for name, array in arrays.items()}
    return fitted


def is_misaligned(block: Block, fitted: Fitted, threshold: float) -> np.ndarray:
    return scores(block, fitted) < -threshold


def scores(block: Block, fitted: Fitted) -> np.ndarray:
    """For each pair, the evidence that it is a translation and not two unrelated sentences."""
    sides = [terms(side.words) for side in block]
    folds, total = _folds(sides[0]), np.zeros(len(block))
    for name, own, other in zip(SIDES, sides, sides[::-1], strict=True):
        lexicon = Lexicon(*(fitted[f"{name}.{field.name}"] for field in fields(Lexicon)))
        places = lexicon.entries[own.members] * FOLDS + folds[own.rows]
        same, hits, chance = _hits(lexicon, places, own, other)
        odds = np.log1p(lexicon.reliability[places] * (hits / chance - 1))
        weights = np.array([1, PARTNER_WEIGHT, SAME_WEIGHT], np.float32)[hits.view(np.int8) + same]
        total += np.bincount(own.rows, np.minimum(odds, STRONGEST_HIT) * weights, len(block))
    lexical = total / 2 / ((sides[0].sizes + sides[1].sizes) / 2 + 1) ** DAMPING
    src, tgt = ratio.comparable_sizes(block, fitted)
    return lexical - LENGTH_WEIGHT * np.abs(src - tgt) / np.sqrt(src + tgt + 20)


def _folds(src: Sets) -> np.ndarray:
    sums = np.bincount(src.rows, src.members, src.sentences).astype(np.uint64)
    return (scrambled(sums) % np.uint64(FOLDS)).astype(np.int32)


def _in_other_folds(places: np.ndarray, size: int, weights: np.ndarray | None = None) -> np.ndarray:
    """For each place, the total of the same entry's other places."""
    totals = np.bincount(places, weights, size).reshape(-1, FOLDS)
    return (totals.sum(1, keepdims=True) - totals).ravel()


def _associations(
    sides: list[Sets], places: list[np.ndarray], seen: list[np.ndarray]
) -> tuple[list[np.ndarray], np.ndarray]:
    """Each side's place in the couples of terms that go together, and their Dice coefficients."""
    src, tgt = sides
    src_count, tgt_count = (s.reshape(-1, FOLDS).sum(1) / (FOLDS - 1) for s in seen)
    share = np.minimum(1, ENOUGH / np.maximum(src_count, 1))
    drawn = np.random.default_rng(0).random(len(src.keys)) < share[places[0] // FOLDS]
    short = np.maximum(src.sizes, tgt.sizes) <= LONGEST
    counted = np.flatnonzero(drawn & short[src.rows] & (places[0] >= FOLDS))
    opposite = Ragged.from_lengths(places[1], tgt.sizes)
    src_rank, tgt_rank = (
        np.repeat(np.log2(c + 1).astype(np.int8), FOLDS) for c in (src_count, tgt_count)
    )
    tgt_rank[:FOLDS] = -9

    found = []
    for chunk in np.array_split(counted, len(counted) // 50_000 + 1):
        right = opposite.take(src.rows[chunk])
        left = np.repeat(places[0][chunk], right.lengths)
        # A term and its translation are about equally common.
        alike = np.abs(src_rank[left] - tgt_rank[right.values]) <= 3
        found.append((left[alike] // FOLDS).astype(np.int64) << 32 | right.values[alike])
    cells = np.concatenate(found)  # source entry << 32 | target place
    del found
    cells.sort()
    couples = cells // FOLDS
    again = couples[1:] == couples[:-1]
    cells = cells[np.append(again, False)[: len(cells)] | np.insert(again, 0, False)[: len(cells)]]
    opens = np.diff(cells // FOLDS, prepend=-1) != 0
    together = _in_other_folds((np.cumsum(opens) - 1) * FOLDS + cells % FOLDS, opens.sum() * FOLDS)

    likely = np.flatnonzero(together > 1)
    couple, fold = cells[opens][likely // FOLDS], likely % FOLDS
    left, right = (couple >> 32) * FOLDS + fold, (couple & 0xFFFFFFFF) // FOLDS * FOLDS + fold
    dice = 2 * (together[likely] - 1) / share[left // FOLDS] / (seen[0][left] + seen[1][right])
    strong = dice > WEAKEST
    return [left[strong], right[strong]], dice[strong]


def _best(own: np.ndarray, other: np.ndarray, dice: np.ndarray, size: int) -> np.ndarray:
    """For each place, the entries of its PARTNERS strongest associations, or 0."""
    order = np.argsort(own + 1 / (2 + dice), kind="stable")
    own, other, dice = own[order], other[order], dice[order]
    first = np.searchsorted(own, own)
    rank = np.arange(len(own)) - first
    kept = (rank < PARTNERS) & (dice > dice[first] * RUNNER_UP)
    best = np.zeros((size, PARTNERS), np.int32)
    best[own[kept], rank[kept]] = other[kept] // FOLDS
    return best


def _hits(
    lexicon: Lexicon, places: np.ndarray, own: Sets, other: Sets
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each term: whether it stands opposite, whether it or a partner does, and that chance."""
    same = other.has(own.rows, own.members)
    hits = same.copy()
    for partners in lexicon.partners.reshape(-1, PARTNERS).T:
        partner = partners[places]
        open_ = np.flatnonzero(~hits & (partner >= 0))
        hits[open_] = other.has(own.rows[open_], partner[open_])
    size = np.maximum(other.sizes, 1).astype(np.float32)
    return same, hits, -np.expm1(-lexicon.frequency[places] * size[own.rows])


def _reliability(
    places: np.ndarray, hits: np.ndarray, chance: np.ndarray, seen: np.ndarray
) -> np.ndarray:
    """For each place, the share of hits among the cases that chance would have missed."""
    gained, room = (_in_other_folds(places, len(seen), w) for w in (hits - chance, 1 - chance))
    # A rare term is taken to be like the others that are as rare.
    rarity = np.log2(seen + 1).astype(int)
    rarity[:FOLDS] = 0
    typical = np.bincount(rarity, gained) / (np.bincount(rarity, room) + 10 * PRIOR)
    estimate = (gained + PRIOR * typical[rarity]) / (room + PRIOR)
    return np.clip(estimate, 0, MOST_RELIABLE).astype(np.float32)
