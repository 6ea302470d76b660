"""What the fixes have mended, and what those that were off would."""

from collections import defaultdict

import pyarrow as pa

from mtprep.cleaning.fixes.registry import FIXES, sentences_mended
from mtprep.options.cleaning import SLIPS
from mtprep.options.names import SIDES, Direction
from mtprep.reports.records import FixStatistics
from mtprep.store.contents import Contents

SAMPLE = 20_000  # training pairs on which a fix that was off is tried


def fixes(contents: Contents) -> dict[str, FixStatistics]:
    used = contents.manifest.findings.get("fixed", {})
    described = dict.fromkeys(used, "your own fix") | {fix.name: fix.mends for fix in FIXES}
    described[SLIPS] = "lines that were out of step"
    found = {
        name: FixStatistics(
            mends=described[name], on=True, estimated=False,
            pairs=sum(len(shard.mended_rows(name)) for shard in contents.shards),
        )
        for name in used
    }  # fmt: skip
    read = contents.counts["read"]["train"]
    step, off = -(-read // SAMPLE), [fix for fix in FIXES if fix.name not in used]
    tried, changed = 0, dict.fromkeys((fix.name for fix in off), 0)
    for direction, (src, tgt) in _samples(contents, step).items():
        tried += len(src)
        sides = map(sentences_mended, (off, off), (src, tgt), direction)
        for fix, in_src, in_tgt in zip(off, *sides, strict=True):
            changed[fix.name] += len(in_src | in_tgt)
    for fix in off:
        pairs = round(changed[fix.name] * read / tried)
        found[fix.name] = FixStatistics(mends=fix.mends, on=False, estimated=step > 1, pairs=pairs)
    return found


def _samples(contents: Contents, step: int) -> dict[Direction, list[pa.Array]]:
    """Both sides of one in so many of the pairs that were read for train."""
    parts = defaultdict[Direction, list[list[pa.Array]]](list)
    for shard in (shard for shard in contents.shards if shard.section.split == "train"):
        rows = shard.rows(*shard.section.fates)[::step]
        sides = [shard.side_text(side, rows).cast(pa.large_string()) for side in SIDES]
        parts[shard.section.direction].append(sides)
    return {way: [*map(pa.concat_arrays, zip(*own, strict=True))] for way, own in parts.items()}
