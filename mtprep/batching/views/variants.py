"""Some pairs as they look in one epoch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mtprep.arrays.ragged import ranges
from mtprep.batching.views.originals import Originals
from mtprep.batching.views.pairs import PairIds
from mtprep.console import say

AS_STORED = -1
MANY, LARGE_SHARE = 20, 0.25  # of the changed pairs, which are worth a word if they are undone


@dataclass(frozen=True)
class Variants:
    """A row is one pair, or two that are joined."""

    originals: Originals
    rows: np.ndarray  # the pair that each starts with
    is_joined: np.ndarray  # whether it has taken in the next
    ids: PairIds  # without tags
    rewritten: np.ndarray  # each one's place in `texts`, or AS_STORED
    texts: PairIds  # as UTF-8

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def lengths(self) -> Sequence[np.ndarray]:
        """For each side, the ids of each row with those of its tags."""
        heads = self.originals.head_lengths(self.rows)
        return [side.lengths + more for side, more in zip(self.ids, heads, strict=True)]

    def tagged_ids(self, seats: np.ndarray) -> PairIds:
        ids = self.ids[0].take(seats), self.ids[1].take(seats)
        return self.originals.with_heads(self.rows[seats], ids)

    def text(self, seats: np.ndarray) -> PairIds:
        changed = np.flatnonzero(self.rewritten[seats] != AS_STORED)
        src, tgt = (
            stored.replace(changed, new.take(self.rewritten[seats[changed]]))
            for stored, new in zip(
                self.originals.text_of(self.rows[seats]), self.texts, strict=True
            )
        )
        return src, tgt

    def tagged_text(self, seats: np.ndarray) -> PairIds:
        return self.originals.with_tags(self.rows[seats], self.text(seats))

    def notice_outgrown(self) -> None:
        """Say so if the rates that were asked for are far from those that a model gets."""
        changed = len(self.texts[0])
        outgrown = changed - np.count_nonzero(self.rewritten != AS_STORED)
        if outgrown >= max(MANY, LARGE_SHARE * changed):
            say(
                f"{outgrown / changed:.0%} of the augmented pairs would be too long, and go in "
                "unchanged. A higher --max-len gives them room, and --capitals shortens capitals."
            )

    def growth(self) -> np.ndarray:
        """How many more ids each row has than the pair that it starts with."""
        sides = zip(self.ids, self.originals.ids_of(self.rows), strict=True)
        return np.sum([now.lengths - stored.lengths for now, stored in sides], axis=0)

    def undone(self, is_undone: np.ndarray) -> "Variants":
        """With these rows as they are stored. One that was joined becomes two again."""
        if not is_undone.any():
            return self
        becomes = 1 + (is_undone & self.is_joined)
        was, rows = np.repeat(np.arange(len(self)), becomes), ranges(self.rows, becomes)
        is_stored = is_undone[was]
        kept = self.ids if len(was) == len(self) else (side.take(was) for side in self.ids)
        src, tgt = (
            now.replace(np.flatnonzero(is_stored), stored)
            for now, stored in zip(kept, self.originals.ids_of(rows[is_stored]), strict=True)
        )
        is_joined = self.is_joined[was] & ~is_stored
        rewritten = np.where(is_stored, AS_STORED, self.rewritten[was])
        return Variants(self.originals, rows, is_joined, (src, tgt), rewritten, self.texts)
