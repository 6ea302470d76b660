"""`mtprep stream`."""

import sys
from itertools import islice
from pathlib import Path
from typing import Any

import click

import mtprep
from mtprep.cli.parameters import PATH, given, single
from mtprep.cli.varying import variation, with_variation
from mtprep.options.batching import DEFAULT_MAX_TOKENS


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--pieces", is_flag=True, help="Tokens instead of text.")
@single(
    *("--split", "--part", "split"), default="train", metavar="NAME",
    help="train, which has no end, or valid or test; or a part such as train/NAME.",
)  # fmt: skip
@with_variation
@single("--start-step", type=int, metavar="N", help="Begin at this step, counted across epochs.")
@single("--steps", type=click.IntRange(1), metavar="N", help="Stop after so many steps.")
@single("--epoch", type=int, metavar="N", help="Write this epoch, from 0, or its rest, and stop.")
@single(
    "--max-tokens", type=int, metavar="N",
    help=f"The size of a step, as for batches.  [default: {DEFAULT_MAX_TOKENS}]",
)  # fmt: skip
@single("--batch-size", type=int, metavar="N", help="Pairs a step, instead of --max-tokens.")
@single("--max-len", type=int, metavar="N", help="Leave out pairs with more ids on a side.")
@single("--shard", metavar="RANK/WORLD", help="One worker's part, such as 0/8.")
@click.option("--shuffle/--no-shuffle", default=None, help="By default, train is shuffled.")
@click.option(
    "--group-by-length/--no-group-by-length", default=None,
    help="Whether a step has pairs of like length. By default, when shuffling.",
)  # fmt: skip
def stream(folder: Path, steps: int | None, shard: str | None, **options: Any) -> None:
    """Write the pairs of the training batches as endless TSV, for Marian and other trainers."""
    keywords = given(variation(options) | {"shard": shard and _rank_and_world(shard)})
    for lines in islice(mtprep.load(folder).stream(**keywords), steps):
        sys.stdout.buffer.write(lines)


def _rank_and_world(shard: str) -> tuple[int, int]:
    try:
        rank, world = map(int, shard.replace(",", "/").split("/"))
    except ValueError:
        raise mtprep.Error(f"--shard takes RANK/WORLD, such as 0/8, not {shard!r}.") from None
    return rank, world
