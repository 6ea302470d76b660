"""What cleaning does to BLEU: `python -m benchmarks.bleu` prints the table in docs/cleaning.md.

Half of Multi30k is spoiled, each way of cleaning gets that text, and the training script runs on
each result for the same number of steps. A row takes about seven minutes on two cores.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import mtprep
from benchmarks.harness import ROOT
from benchmarks.inputs import DATA, Inputs
from benchmarks.jobs.cleaning import opusfilter_python, run_opusfilter, spoil

MULTI30K = DATA / "multi30k"
SETS = {"valid": MULTI30K / "val", "test": MULTI30K / "test_2016_flickr"}
STEPS = 2500
MENDABLE = "clean", "mojibake", "entities"
ROWS = "opusfilter", "default", "strict", "ideal", "clean-default", "clean-strict"


def source_and_options(row: str, inputs: Inputs) -> tuple[object, dict[str, object]]:
    noisy = inputs.made("noisy", spoil)
    if row == "opusfilter":
        python = opusfilter_python(inputs)
        return inputs.made("filtered", lambda out: run_opusfilter(python, noisy, out)) / "kept", {}
    if row == "ideal":
        kinds = Path(f"{noisy}.kind").read_text().split()
        pairs = mtprep.read_pairs(MULTI30K / "train", src="de", tgt="en")
        return [pair for pair, kind in zip(pairs, kinds, strict=True) if kind in MENDABLE], {}
    source = MULTI30K / "train" if row.startswith("clean-") else noisy
    return source, {"clean": "strict" if row.endswith("strict") else "basic"}


def on_one_core(*command: object) -> str:
    """What a Python command prints."""
    threads = os.environ | {"TF_NUM_INTRAOP_THREADS": "1", "TF_NUM_INTEROP_THREADS": "1"}
    arguments = [sys.executable, *map(str, command)]
    return subprocess.run(arguments, check=True, capture_output=True, text=True, env=threads).stdout


def bleu(folder: Path, seed: int, *options: str, steps: int = STEPS) -> list[float]:
    """The scores that the training script prints."""
    with tempfile.TemporaryDirectory() as out:
        script = ROOT / "scripts" / "train_transformer.py", folder, "-o", out, *options
        said = on_one_core(*script, "--steps", steps, "--seed", seed, "--save-every", steps)
    return [*map(float, re.findall(r"BLEU\S* = ([\d.]+)", said))]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.bleu", description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"some of {', '.join(ROWS)}; all by default")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1])
    parser.add_argument("--work", type=Path, default=ROOT / "data" / "benchmarks")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"there is no row {', '.join(unknown)}")
    arguments.work.mkdir(parents=True, exist_ok=True)
    for row in arguments.rows or ROWS:
        source, options = source_and_options(row, Inputs(arguments.work.resolve()))
        with tempfile.TemporaryDirectory() as out:
            settings = {"vocab_size": 8000, "allow_slip": True, "quiet": True, **SETS, **options}
            data = mtprep.prepare(source, src="de", tgt="en", out=out, **settings)
            with ThreadPoolExecutor(os.cpu_count()) as runs:
                scores = [own[0] for own in runs.map(partial(bleu, data.path), arguments.seeds)]
        each = ", ".join(f"{score:.2f}" for score in scores)
        print(
            f"| {row} | {data.splits['train']:,} | {statistics.mean(scores):.1f} | {each} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
