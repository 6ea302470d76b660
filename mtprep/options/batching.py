"""Everything that decides which pairs are in the batch at a step, and how it is laid out."""

from dataclasses import dataclass, replace
from math import lcm
from typing import Any, Literal

from mtprep.errors import Error
from mtprep.options.checks import at_least, flag, refuse, whole_number
from mtprep.options.declaring import Group, option
from mtprep.options.variation import VariationOptions, name_of

DEFAULT_MAX_TOKENS = 4096
ACCELERATOR_SHAPES = 16  # what shapes="auto" means where each shape is compiled
LARGEST = 2**63 - 1  # that NumPy and TensorFlow count to
LONGEST_AXIS = 10**9  # the most rows, or the widest, that a batch is sized for in advance
MOST_CELLS = 2**33  # in one array of a batch, which then takes 64 GiB
MOST_STEPS = 10**18  # so that a step fits into int64

Shapes = int | Literal["auto"] | None
PadTo = int | Literal["max_len"] | None
LayoutName = Literal["keras", "dict", "tuple", "hf", "causal"]


def _multiples(name: str, given: Any) -> tuple[int, ...]:
    each = given if isinstance(given, tuple | list) else [given]
    return tuple(whole_number(name, multiple, 1, LONGEST_AXIS) for multiple in each)


def _pack(name: str, value: Any) -> bool | int:
    if isinstance(value, bool):
        return value
    return whole_number(f"{name}, unless it is True or False,", value, 2, LONGEST_AXIS)


def _shard(name: str, shard: Any) -> tuple[int, int]:
    if not isinstance(shard, tuple | list) or len(shard) != 2:
        refuse(name, shard, "(rank, world), such as (0, 8)")
    rank = whole_number("The rank in shard=(rank, world)", shard[0], 0)
    world = whole_number("The world in shard=(rank, world)", shard[1], 1, LARGEST)
    if rank >= world:
        raise Error(f"With {world} workers the rank in shard must be 0 to {world - 1}, not {rank}.")
    return rank, world


def _pad_to(name: str, value: Any) -> PadTo:
    return value if value == "max_len" else whole_number(name, value, 1, LONGEST_AXIS)


@dataclass(frozen=True)
class PlanOptions(Group):
    """The options that shape a plan. `Batchable.batches` says what each means."""

    max_tokens: int | None = option(None, check=at_least(1, LARGEST))
    batch_size: int | None = option(None, check=at_least(1, LARGEST))
    shuffle: bool | None = option(None, check=flag)  # None: only the train split
    group_by_length: bool | None = option(None, check=flag)  # None: when shuffling
    shapes: int | None = option(None, check=at_least(1, LARGEST))
    pad_to_multiple: int | tuple[int, ...] = option((1,), check=_multiples)  # one, or one a side
    pack: bool | int = option(False, check=_pack)
    seed: int = option(0, check=at_least(0))
    shard: tuple[int, int] = option((0, 1), check=_shard)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_tokens is not None and self.batch_size is not None:
            raise Error(
                f"Give max_tokens or batch_size, not both: they are {self.max_tokens!r} and "
                f"{self.batch_size!r}."
            )
        if self.batch_size is None and self.max_tokens is None:
            object.__setattr__(self, "max_tokens", DEFAULT_MAX_TOKENS)

    @classmethod
    def shown(cls, name: str) -> str:
        return name

    def for_split(self, split: str) -> "PlanOptions":
        """These options with the order settled: only train is shuffled and grouped unasked."""
        shuffle = split == "train" if self.shuffle is None else self.shuffle
        grouped = shuffle if self.group_by_length is None else self.group_by_length
        return replace(self, shuffle=shuffle, group_by_length=grouped)

    @property
    def world(self) -> int:
        return self.shard[1]

    @property
    def common_multiple(self) -> int:
        """Of both sides' `pad_to_multiple`."""
        each = self.pad_to_multiple
        return lcm(*each) if isinstance(each, tuple) else each

    @property
    def for_order(self) -> str:
        """Those that decide the order and are not the usual, alike for all ranks and processes."""
        usual, ignored = type(self)(), ("shard", "start_step", "epoch", "layout")
        names = [name for name in self.declared() if name not in ignored]
        own = {n: getattr(self, n) for n in names if getattr(self, n) != getattr(usual, n)}
        if "augment" in own:
            rates = own["augment"].items()
            own["augment"] = sorted((name_of(change), rate) for change, rate in rates)
        workers = [f"{self.world} workers"] * (self.world > 1)
        return ", ".join([*(f"{name}={value}" for name, value in own.items()), *workers])


@dataclass(frozen=True)
class BatchOptions(PlanOptions, VariationOptions):
    """Those, and the options that the planner need not know."""

    start_step: int = option(0, check=at_least(0, MOST_STEPS))
    epoch: int | None = option(None, check=at_least(0))
    max_len: int | None = option(None, check=at_least(1))
    drop_remainder: bool = option(False, check=flag)
    pad_to: PadTo = option(None, check=_pad_to)
    source_markers: bool = option(True, check=flag)
    layout: LayoutName | None = option(None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.drop_remainder and (self.max_tokens or self.shapes or self.pack):
            raise Error("drop_remainder needs batch_size, and does not go with shapes or pack.")
        if self.joins and self.drop_remainder:
            raise Error("join makes one row of two pairs, so it does not go with drop_remainder.")
        if self.pad_to and self.pack:
            raise Error("pad_to does not go with pack. Give pack the rows' width.")

    def width(self, limit: int) -> int | None:
        """What `pad_to` comes to, for data that were prepared with this `max_len`."""
        return (self.max_len or limit) if self.pad_to == "max_len" else self.pad_to


def refuse_huge(rows: int, width: int) -> None:
    """Stop before a batch is padded out to a size that no machine trains on."""
    if rows * width >= MOST_CELLS:
        raise Error(
            f"With these options a batch would be padded to {rows:,} rows of {width:,} ids, "
            f"which take {rows * width * 8 / 2**30:,.0f} GiB. Ask for smaller or narrower batches."
        )
