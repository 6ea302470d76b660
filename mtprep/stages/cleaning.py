"""Apply the text rules, and hold out valid and test."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from mtprep.cleaning import duplicate
from mtprep.cleaning.overlap import HeldOut
from mtprep.cleaning.rules import Rule
from mtprep.errors import Error
from mtprep.options import SIDES, SPLITS
from mtprep.stages.draft import EXCLUDE, DraftShard, Run
from mtprep.stages.fates import TRAIN, Fates
from mtprep.stages.fitting import fit_rules, fitted


def clean(run: Run, shards: Sequence[DraftShard], rules: dict[str, Rule]) -> Fates:
    """Each pair's fate under every rule but too_long, which needs the tokenizer."""
    fates = Fates.as_read([shard for shard in shards if shard.split != EXCLUDE], rules)
    train = [shard for shard in shards if shard.split == "train"]
    in_train = fates.codes == TRAIN
    drawing = bool(run.options.valid_pairs or run.options.test_pairs)

    learning = [rule for rule in rules.values() if rule.fit]
    if "duplicate" in rules or drawing or learning:
        digests = np.concatenate(list(run.workers.map(_digests, train, "Finding duplicates")))
    if learning:
        fit_rules(run, train, learning, digests)

    tests = [(shard, np.arange(shard.pairs)) for shard in shards if shard.split != "train"]
    judge = partial(_judge, rules, fates.names, _held_out(run, rules, tests))
    codes = np.concatenate(list(run.workers.map(judge, train, "Cleaning")))

    drawable = np.ones(len(codes), bool)
    if "duplicate" in rules or drawing:
        repeated, first = duplicate.repeats(digests)
        if "duplicate" in rules:
            copies = np.setdiff1d(repeated, first, assume_unique=True)
            _drop(codes, copies, fates.names.index("duplicate"))
        else:
            drawable[repeated] = False  # its copies would stay in train
    fates.codes[in_train] = codes
    fates.check_some_kept()

    if drawing:
        drawable &= np.concatenate(
            list(run.workers.map(partial(_fits, run.options.max_len), train, "Holding out"))
        )
        _hold_out(run, fates, np.flatnonzero(in_train)[drawable & (codes == TRAIN)])
        _drop_overlap_with_drawn(run, fates, rules)
        fates.check_some_kept()
    return fates


def _drop(codes: np.ndarray, rows: np.ndarray, code: int) -> None:
    """Give these rows a reason, unless they have one that comes earlier."""
    codes[rows[(codes[rows] == TRAIN) | (codes[rows] > code)]] = code


def _held_out(
    run: Run, rules: dict[str, Rule], tests: list[tuple[DraftShard, np.ndarray]]
) -> HeldOut | None:
    if "overlap" not in rules or not tests:
        return None
    return run.workers.run(partial(_index, tests, rules["overlap"].threshold or 0))


def _index(tests: list[tuple[DraftShard, np.ndarray]], stock_phrase: float) -> HeldOut:
    return HeldOut.of((shard.block().take(rows) for shard, rows in tests), stock_phrase)


def _judge(
    rules: dict[str, Rule], names: list[str], held_out: HeldOut | None, shard: DraftShard
) -> np.ndarray:
    block = shard.block()
    codes = np.full(shard.pairs, TRAIN, np.int8)
    for rule in rules.values():
        if rule.name == "malformed":
            dropped = shard.text()["malformed"].to_numpy(zero_copy_only=False)
        elif rule.name == "overlap" and held_out:
            dropped = held_out.overlaps(block)
        elif rule.judge:
            tuning: dict[str, Any] = {} if rule.threshold is None else {"threshold": rule.threshold}
            if rule.fit:
                tuning["fitted"] = fitted(shard.draft, rule)
            dropped = rule.judge(block, **tuning)
        else:
            continue
        _drop(codes, np.flatnonzero(dropped), names.index(rule.name))
    return codes


def _digests(shard: DraftShard) -> np.ndarray:
    return duplicate.digests([*map(shard.words, SIDES)], [*map(shard.numbers, SIDES)])


def _fits(max_len: int, shard: DraftShard) -> np.ndarray:
    """The pairs that are not too long by their words alone."""
    return np.maximum(*(shard.words(side).rows.lengths for side in SIDES)) <= max_len - 2


def _hold_out(run: Run, fates: Fates, candidates: np.ndarray) -> None:
    valid, test = run.options.valid_pairs, run.options.test_pairs
    if valid + test >= len(candidates):
        raise Error(
            f"--valid and --test hold out {valid + test:,} pairs, but there are only "
            f"{len(candidates):,} distinct, clean training pairs. Hold out fewer."
        )
    drawn = np.random.default_rng(run.options.seed).choice(candidates, valid + test, replace=False)
    fates.codes[drawn[:valid]] = SPLITS.index("valid")
    fates.codes[drawn[valid:]] = SPLITS.index("test")


def _drop_overlap_with_drawn(run: Run, fates: Fates, rules: dict[str, Rule]) -> None:
    train = [
        (s, c) for s, c in zip(fates.shards, fates.by_shard(), strict=True) if s.split == "train"
    ]
    drawn = [(s, np.flatnonzero((codes > TRAIN) & (codes < len(SPLITS)))) for s, codes in train]
    if held_out := _held_out(run, rules, [(s, rows) for s, rows in drawn if len(rows)]):
        found = run.workers.map(partial(_overlaps, held_out), [s for s, _ in train], "Holding out")
        for (_, codes), overlaps in zip(train, found, strict=True):
            _drop(codes, np.flatnonzero(overlaps), fates.names.index("overlap"))


def _overlaps(held_out: HeldOut, shard: DraftShard) -> np.ndarray:
    return held_out.overlaps(shard.block())
