"""An epoch's pairs in windows that are small enough to be varied at once."""

from math import ceil

import numpy as np

from mtprep.arrays.ragged import bounds
from mtprep.batching.planning.plan import generator
from mtprep.batching.views.variants import Variants
from mtprep.batching.views.variation import Variation
from mtprep.batching.views.view import View
from mtprep.options.batching import PlanOptions

WINDOW_TOKENS = 8_000_000  # of both sides as stored: made in about a second, and barely padded
LEAST_STEPS = 32  # of a window, where many workers make for large steps


class Dealer:
    """Deals each epoch's pairs into windows, and makes the variants of one."""

    def __init__(self, seats: View[np.ndarray], variation: Variation, options: PlanOptions) -> None:
        self.seats, self.variation, self.options = seats, variation, options
        self.pairs = len(seats.lengths[0])
        tokens = sum(int(side.sum(dtype=np.int64)) for side in seats.lengths)
        batch = 2 * (options.max_tokens or 0) or (options.batch_size or 1) * tokens / self.pairs
        windows = ceil(tokens / max(WINDOW_TOKENS, LEAST_STEPS * options.world * batch))
        unit = rows_a_step(options) or 1
        units = -(-self.pairs // unit)
        windows = max(min(windows, units // (2 * options.world)), 1)
        self.edges = np.array(
            [min(n * units // windows * unit, self.pairs) for n in range(windows + 1)]
        )
        self._dealt: tuple[int, list[tuple[np.ndarray, np.ndarray]]] | None = None
        self._made: tuple[tuple[int, int], Variants] | None = None

    def __len__(self) -> int:
        return len(self.edges) - 1

    def variants(self, epoch: int, window: int) -> Variants:
        if not (made := self._made) or made[0] != (epoch, window):
            variants = self.variation.of(*self._windows(epoch)[window], epoch)
            if not made:
                variants.notice_outgrown()
            made = self._made = (epoch, window), variants
        return made[1]

    def _windows(self, epoch: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each one's pairs, and which of them take in the next."""
        if not (dealt := self._dealt) or dealt[0] != epoch:
            rows = self.seats.gather(np.arange(self.pairs), np.full(self.pairs, epoch))
            if self.options.shuffle:
                rows = generator(self.options.seed, epoch, 0).permutation(rows)
            rows, is_joined = self.variation.joined(rows, epoch)
            cuts = np.searchsorted(bounds(1 + is_joined), self.edges[1:-1])
            windows = zip(np.split(rows, cuts), np.split(is_joined, cuts), strict=True)
            dealt = self._dealt = epoch, [*windows]
        return dealt[1]


def rows_a_step(options: PlanOptions) -> int | None:
    """Where the number of steps follows from that of the rows, whatever their lengths."""
    is_plain = options.batch_size and not (options.shapes or options.pack)
    return (options.batch_size or 1) * options.world if is_plain else None
