#!/usr/bin/env python3
"""Runs retrylab beside each baseline, checks that both get the same results, and prints the ratios.

    compare.py BINARY [WORD ...]

One core is CPU time, and retrylab's includes starting the process and printing. The gain from a second
core is wall time. The baselines' times are the best of three, and retrylab's the best of seven.
"""

import json
import math
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import baselines
import batch_baselines
import fleet_baselines
import system_baselines
import task_baseline
import theory_baseline

Keys = dict[str, float | str]
SECOND_CORE = 1.8
# The target is 100 times each of these.
IN_PYTHON = ("simpy", "ciw")
# The least ratios of a row of theory to a NumPy grid, and to Storm.
THEORY_TARGETS = {"numpy": 2, "storm": 1000}


class Case(NamedTuple):
    workload: str
    changes: str
    # The least ratio to the fastest baseline.
    target: float


CASES = [
    Case("plain", "", 150),
    Case("plain", "failure_rate=0.001 attempts=1", 150),
    Case("plain", "failure_rate=0.37 attempts=50", 150),
    Case("plain", "failure_rate=0.95 attempts=50 trials=5e6", 150),
    Case("jitter", "", 4),
    Case("jitter", "failure_rate=0.001 attempts=2", 4),
    Case("jitter", "failure_rate=0.37 attempts=50", 4),
    Case("jitter", "failure_rate=0.95 attempts=50 trials=3e6", 4),
    Case("realistic", "", 4),
    Case("realistic", "failure_rate=0.001 outage_share=0.001", 4),
    Case("realistic", "failure_rate=0.37 outage_share=0.3 outage_length=5 trials=5e6", 4),
    Case("realistic", "failure_rate=0.95 trials=3e6", 4),
    Case("task", "", 4),
    Case("task", "failure_rate=0.001", 4),
    Case("task", "failure_rate=0.3", 4),
    Case("task_outages", "", 4),
    Case("task_outages", "failure_rate=0.05 outage_share=0.1 outage_length=30", 4),
    *(Case(workload, "", 2) for workload in fleet_baselines.WORKLOADS | batch_baselines.WORKLOADS),
    *(Case(workload, "", 2) for workload in system_baselines.WORKLOADS),
]


class Run(NamedTuple):
    cpu: float
    wall: float
    row: dict[str, float]


def run_once(binary: str, command: str, keys: Keys, threads: int) -> Run:
    flags = [str(value) if key == "scenario" else f"--{key.replace('_', '-')}={value}" for key, value in keys.items()]
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    printed = subprocess.check_output(
        [binary, command, *flags, f"--threads={threads}", "--format=json"], stderr=subprocess.PIPE
    )
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return Run(
        after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall, json.loads(printed)["rows"][0]
    )


def scenario(case: Case) -> tuple[str, str, Keys]:
    """The baseline's script, and the command and keys that ask retrylab the same."""
    script, command = {
        **dict.fromkeys(baselines.WORKLOADS, (baselines, "sweep")),
        **dict.fromkeys(task_baseline.WORKLOADS, (task_baseline, "task")),
        **dict.fromkeys(fleet_baselines.WORKLOADS, (fleet_baselines, "capacity")),
        **dict.fromkeys(batch_baselines.WORKLOADS, (batch_baselines, "batch")),
        **dict.fromkeys(system_baselines.WORKLOADS, (system_baselines, "capacity")),
    }[case.workload]
    keys = script.WORKLOADS[case.workload] | dict(change.split("=") for change in case.changes.split())
    return (
        str(script.__file__),
        command,
        keys | ({"jitter": "full"} if case.workload in ("jitter", "realistic") else {}),
    )


def compare(binary: str, case: Case, folder: Path) -> bool:
    script, command, keys = scenario(case)
    if case.workload in system_baselines.WORKLOADS:
        file = folder / "system.toml"
        file.write_text(system_baselines.scenario(float(keys["rate"])))
        keys["scenario"] = str(file)
    theirs = json.loads(subprocess.check_output([sys.executable, "-B", script, case.workload, *case.changes.split()]))
    size, unit = ("runs", "calls") if command in ("capacity", "batch") else ("trials", "trials")
    # Grow the job to about a second, so that starting up is a small part of it. A system also has changes to it
    # tried, whose calls are not counted.
    length = 5 if case.workload in system_baselines.WORKLOADS else 1
    while (seconds := run_once(binary, command, keys, 1).cpu) < 0.8 * length:
        keys[size] = 2 * math.ceil(float(keys[size]) * min(20, 0.6 * length / seconds))
    runs = [[run_once(binary, command, keys, threads) for threads in (1, 2)] for _ in range(7)]
    row, work = runs[0][0].row, float(keys[size])
    if case.workload in system_baselines.WORKLOADS:
        work = row["requests"] * sum(row[f"{service.name}.mean_calls"] for service in system_baselines.SERVICES)
    elif command == "capacity":
        work = row["calls"]
    elif command == "batch":
        work *= row["total_calls"]
    speed = work / min(one.cpu for one, _ in runs)
    second_core = min(one.wall for one, _ in runs) / min(two.wall for _, two in runs)

    name, best = max(theirs.items(), key=lambda item: item[1][f"{unit}_per_s"])
    for figure in best.keys() & {"success_rate", "mean_calls", "payment.mean_calls", "total_calls", "finish_s"}:
        if not math.isclose(row[figure], best[figure], rel_tol=0.02, abs_tol=0.002):
            sys.exit(f"{case}: {figure} is {row[figure]}, but {best[figure]} in {name}")
    ratio = speed / best[f"{unit}_per_s"]
    to_python = {
        tool: speed / own["calls_per_s"] for key, own in theirs.items() if (tool := key.split("_")[-1]) in IN_PYTHON
    }
    met = ratio >= case.target and min(to_python.values(), default=math.inf) >= 100 and second_core >= SECOND_CORE
    cells = [
        f"{case.workload} {' '.join(c for c in case.changes.split() if not c.startswith('trials'))}".strip(),
        f"{speed / 1e6:,.1f}M {unit}/s",
        f"{best[f'{unit}_per_s'] / 1e6:,.1f}M ({name.split('_')[-1]})",
        f"{ratio:.1f}×" + "".join(f" ({times:.0f}× {tool})" for tool, times in to_python.items()),
        f"{case.target}×",
        f"{second_core:.2f}×" + ("" if met else " MISSED"),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return met


def compare_theory(binary: str, workload: str) -> bool:
    theirs = json.loads(subprocess.check_output([sys.executable, "-B", str(theory_baseline.__file__), workload]))
    request = theory_baseline.WORKLOADS[workload]
    # Each row has its own service, so that none shares work with another. Its one trial is counted in.
    rows = 5000
    lengths = ",".join(f"{request.outage_length + row / 1e6:.6f}" for row in range(rows))
    keys: Keys = {**request.keys(), "outage_length": lengths, "trials": 1}
    runs = [[run_once(binary, "sweep", keys, threads) for threads in (1, 2)] for _ in range(7)]
    speed = rows / min(one.cpu for one, _ in runs)
    second_core = min(one.wall for one, _ in runs) / min(two.wall for _, two in runs)

    failure = runs[0][0].row["failure_theory"]
    for name, found in theirs.items():
        if not math.isclose(failure, found["failure"], rel_tol=2 * theory_baseline.ACCURACY):
            sys.exit(f"{workload}: failure is {failure}, but {found['failure']} in {name}")
    ratios = {name: speed / found["rows_per_s"] for name, found in theirs.items()}
    met = all(ratios[name] >= target for name, target in THEORY_TARGETS.items())
    cells = [
        workload,
        f"{1e3 / speed:.3f} ms a row",
        f"{1e3 / theirs['numpy']['rows_per_s']:.3f} ms (numpy)",
        f"{ratios['numpy']:.1f}× ({ratios['storm']:,.0f}× storm)",
        f"{THEORY_TARGETS['numpy']}× ({THEORY_TARGETS['storm']:,}×)",
        f"{second_core:.2f}×" + ("" if met else " MISSED"),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return met


def main(binary: str, *words: str) -> None:
    print("| workload | retrylab | best baseline | ratio | target | second core |\n" + "| --- " * 6 + "|")
    cases = [case for case in CASES if not words or any(word in f"{case.workload} {case.changes}" for word in words)]
    with tempfile.TemporaryDirectory() as folder:
        met = [compare(str(Path(binary).resolve()), case, Path(folder)) for case in cases]
    of_theory = [name for name in theory_baseline.WORKLOADS if not words or any(word in name for word in words)]
    met += [compare_theory(str(Path(binary).resolve()), name) for name in of_theory]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
