"""Compares `failure_theory` with Storm's value, extrapolated from two grids.

Usage: against_storm.py BINARY
"""

import json
import subprocess
import sys

from theory_baseline import ACCURACY, WORKLOADS, Request, by_storm, extrapolated

STEP = 1 / 8
SCENARIOS = {
    **WORKLOADS,
    "no_jitter": Request(jitter="none", deadline=64, base_delay=1, attempts=6),
    "twelve_nines": Request(failure_rate=0.001, outage_share=2e-8, outage_length=2, jitter="equal", deadline=20),
    "tight_deadline": Request(failure_rate=0.3, latency=1, latency_p99=8, timeout=4, max_delay=2, deadline=6),
    "often_down": Request(failure_rate=0.1, outage_share=0.3, outage_length=5, max_delay=2, attempts=20, deadline=15),
}


def agrees(binary: str, name: str, request: Request) -> bool:
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in request.keys().items()]
    row = json.loads(subprocess.check_output([binary, "sweep", *flags, "--trials=1", "--format=json"]))["rows"][0]
    ours, error = row["failure_theory"], row["failure_theory_error"]
    theirs = extrapolated(by_storm, request, STEP)

    # A closed form states no error, so Storm's own rounding is allowed for.
    gap = abs(ours - theirs)
    is_close = bool(gap <= ACCURACY * theirs and gap <= error + 1e-9 * theirs)
    print(
        f"| {name} | {ours:.6e} | {error / ours:.4%} | {theirs:.6e} | {gap / theirs:.4%}{' FAILED' * (not is_close)} |"
    )
    return is_close


def main(binary: str) -> None:
    print("| scenario | failure_theory | stated error | Storm | difference |\n" + "| --- " * 5 + "|")
    results = [agrees(binary, name, request) for name, request in SCENARIOS.items()]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main(sys.argv[1])
