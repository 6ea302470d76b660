"""Time mtprep and its peers in one run, and print a Markdown table."""

import argparse
import compileall
import importlib
import pkgutil
import sys
from functools import cache
from pathlib import Path

from benchmarks import jobs
from benchmarks.harness import ROOT, Case, Measurement, measure
from benchmarks.inputs import DATA, Inputs

AREAS = [module.name for module in pkgutil.iter_modules(jobs.__path__)]
HEADER = "| Job | Input | mtprep | Peer | Peer's | Ratio | Target | Notes |\n" + "|---" * 8 + "|"
SHORT = 15.0


@cache  # a command that several rows compare with is timed once
def typical(
    command: tuple[str, ...], work: Path, stdin: Path | None, short: float, path: str = ""
) -> Measurement:
    runs = [measure([*command], work, stdin, path)]
    if runs[0].seconds < short:
        runs += [measure([*command], work, stdin, path) for _ in range(2)]
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def row(case: Case, work: Path, short: float) -> str:
    def cost(run: Measurement) -> str:
        return f"{run.seconds:.3g} s, {run.megabytes:,.0f} MB"

    ours = typical(tuple(case.ours), work, case.stdin, short)
    cells = [case.job, case.data, cost(ours), "", "", "", "", ours.note]
    if case.peer:
        path = str(Inputs(work).gigatoken()) if case.overhead is None else ""
        peer = typical(tuple(case.peer), work, case.stdin, short, path)
        ratio = peer.seconds / ours.seconds
        cells[3:6] = case.peer_name, cost(peer), f"{ratio:.3g}×"
        if case.overhead is not None:
            added = 1 / ratio - 1
            cells[5] = f"{added:+.0%} time"
            cells[6] = f"{case.overhead:+.0%}" + ("" if added <= case.overhead else " **missed**")
        elif case.target:
            cells[6] = f"{case.target:.3g}×" + ("" if ratio >= case.target else " **missed**")
        cells[7] = "; ".join(filter(None, [ours.note, peer.note and f"peer: {peer.note}"]))
    return "| " + " | ".join(cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("areas", nargs="*", help=f"some of {', '.join(AREAS)}; all by default")
    parser.add_argument("--only", default="", help="run the rows whose job or input has this text")
    parser.add_argument(
        "--repeat-under", type=float, default=SHORT, metavar="SECONDS",
        help="a run that is shorter is made three times, and the median counts",
    )  # fmt: skip
    parser.add_argument("--work", type=Path, default=ROOT / "data" / "benchmarks")
    arguments = parser.parse_args()
    if not DATA.is_dir():
        parser.error(f"the public corpora are not in {DATA}")
    if unknown := set(arguments.areas) - set(AREAS):
        parser.error(f"there is no area {', '.join(unknown)}")
    work = arguments.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(ROOT / "mtprep", quiet=1)  # as pip does for the peers
    print(HEADER)
    failed = False
    for area in arguments.areas or AREAS:
        for case in importlib.import_module(f"benchmarks.jobs.{area}").cases(Inputs(work)):
            if arguments.only in f"{case.job} {case.data}":
                try:
                    print(row(case, work, arguments.repeat_under), flush=True)
                except RuntimeError as error:  # one row must not cost the hour of those after it
                    print(error, file=sys.stderr)
                    failed = True
    sys.exit(failed)


main()
