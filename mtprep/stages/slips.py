"""Notice where the two sides of an input are out of step."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from mtprep.cleaning.slip import describe, movements, stretches
from mtprep.console import say
from mtprep.errors import Error
from mtprep.options import SPLITS
from mtprep.stages.draft import EXCLUDE, DraftShard, Run
from mtprep.store.arrow_files import read_batch, write_batch

MUCH = 0.2  # the share of a split that stops the run
SHOWN = 5


def find_slips(
    run: Run, shards: Sequence[DraftShard], inputs: Sequence[dict[str, Any]]
) -> list[dict[str, Any]]:
    """Every input's slips, as the manifest stores them. `inputs` are its entries for the parts."""
    shards = [shard for shard in shards if shard.split != EXCLUDE]
    parts = [list(part) for _, part in groupby(shards, lambda shard: shard.input)]
    list(run.workers.map(_measure, shards, "Comparing the sides"))
    found = run.workers.map(partial(_slips, inputs), parts, "Comparing the sides")
    slips = [slip for of_part in found for slip in of_part]

    for split in () if run.options.allow_slip else SPLITS:
        in_split = [slip for slip in slips if slip["split"] == split]
        affected = sum(slip["pairs"] for slip in in_split)
        pairs = sum(shard.pairs for shard in shards if shard.split == split)
        if affected > MUCH * pairs:
            raise Error(
                f"{listed(in_split)}\nThat is {affected / pairs:.0%} of {split}. Look for lines "
                "that one side lacks or has split in two, or pass --allow-slip to go on."
            )
    if slips:
        say(listed(slips))
    return slips


def listed(slips: list[dict[str, Any]]) -> str:
    more = [f"There are {len(slips) - SHOWN:,} more such places."] if len(slips) > SHOWN else []
    return "\n".join([*map(describe, slips[:SHOWN]), *more])


def _measure(shard: DraftShard) -> None:
    moved = movements(shard.block()).ravel()
    write_batch(shard.work_path("movements"), pa.record_batch({"moved": moved}))


def _slips(inputs: Sequence[dict[str, Any]], part: list[DraftShard]) -> list[dict[str, Any]]:
    moved = [
        read_batch(shard.work_path("movements"))["moved"].to_numpy().reshape(2, -1, shard.pairs)
        for shard in part
    ]
    found = stretches(*np.concatenate(moved, axis=2))
    lines = np.concatenate([shard.text()["line"].to_numpy() for shard in part])
    return [
        {
            **{key: inputs[part[0].input][key] for key in ("origin", "unit", "split")},
            "line": int(lines[stretch.start]),
            "last_line": int(lines[stretch.stop - 1]),
            "pairs": stretch.stop - stretch.start,
            **({"shift": stretch.shift} if stretch.shift else {}),
        }
        for stretch in found
    ]
