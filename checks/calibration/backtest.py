"""Does a pass on one half of an incident list hold on the other half?

Usage: backtest.py BINARY LIST START_COLUMN END_COLUMN      Times must be ISO 8601.

Each goal is tried with `[evidence]`, and with the same `[service]` taken at its word.
"""

import argparse
import csv
import json
import subprocess
import tempfile
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import Any

TARGETS = [0.95, 0.98, 0.99, 0.995, 0.999]
DEADLINES = ["10m", "1h", "6h", "1d", "3d"]


def run(binary: Path, *arguments: str | Path) -> str:
    done = subprocess.run([binary, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout


def write_halves(source: Path, start: str, end: str, folder: Path) -> list[Path]:
    with source.open(newline="") as file:
        rows = [(row[start], row[end]) for row in csv.DictReader(file)]
    starts = [datetime.fromisoformat(row[0]) for row in rows]
    middle = min(starts) + (max(starts) - min(starts)) / 2

    halves = [folder / "first.csv", folder / "second.csv"]
    for path, is_late in zip(halves, (False, True), strict=True):
        kept = [row for row, began in zip(rows, starts, strict=True) if (began >= middle) == is_late]
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([("start", "end"), *kept])
    return halves


def holds(binary: Path, policy: dict[str, Any], history: Path, target: float) -> bool:
    flags = [f"--{key}={'none' if value is None else value}" for key, value in policy.items()]
    row = json.loads(run(binary, "sweep", "--history", history, *flags, "--format=json"))["rows"][0]
    return bool(row["success_high"] >= target)


def count(binary: Path, scenario: Path, other: Path) -> tuple[int, int]:
    """The passes, and those of them that fail on the other half."""
    passes = false = 0
    for target, deadline in product(TARGETS, DEADLINES):
        goal = [f"--target={target}", f"--deadline={deadline}", "--format=json"]
        summary = json.loads(run(binary, "recommend", scenario, *goal))["summary"]
        if summary["verdict"] == "meets":
            passes += 1
            false += not holds(binary, summary["policy"], other, target)
    return passes, false


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("list", type=Path)
    parser.add_argument("start")
    parser.add_argument("end")
    arguments = parser.parse_args()
    binary = arguments.binary.resolve()

    print("| fitted on | judged | goals | `meets` | fail on the other half |\n" + "| --- " * 5 + "|")
    with tempfile.TemporaryDirectory() as folder:
        halves = write_halves(arguments.list, arguments.start, arguments.end, Path(folder))
        for fitted, other in (halves, halves[::-1]):
            text = run(binary, "fit", fitted, "--outage-failure-rate=100%", "--format=toml")
            for judged, tables in (("with evidence", text), ("at its word", text.split("[evidence]")[0])):
                scenario = Path(folder, "service.toml")
                scenario.write_text(tables)
                passes, false = count(binary, scenario, other)
                print(
                    f"| {fitted.stem} half | {judged} | {len(TARGETS) * len(DEADLINES)} | {passes} | {false} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
