"""Compares what the real libraries do with what retrylab says that they will."""

import itertools
import json
import math
import random
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import drivers
from drivers import Waits

SAMPLES = 300
RULES = ["strict", "before-wait", "after-failure", "truncate", "total-wait"]
POLICIES = [
    "--attempts 1",
    "--attempts 5",
    "--attempts 4 --base-delay 0",
    "--attempts 50 --base-delay 0.1 --max-delay 1",
    "--attempts 7 --base-delay 0.25 --factor 1.5",
    "--attempts 4 --base-delay 9 --max-delay 5",
    "--attempts 6 --backoff constant --base-delay 2",
    "--attempts 6 --backoff linear --max-delay 4",
    "--attempts 9 --backoff fibonacci --max-delay 10",
    "--attempts 6 --backoff fibonacci --jitter equal",
    "--attempts 7 --min-delay 4 --max-delay 10",
    "--attempts 7 --min-delay 1.5 --jitter full",
    "--attempts 6 --immediate-first-retry --base-delay 0.5",
    *(
        f"--attempts 8 --max-delay 10 --jitter {jitter} --max-delay-applies {order}"
        for jitter in ["full", "equal", "20%", "100%-200%", "none --jitter-add 3"]
        for order in ["before-jitter", "after-jitter", "both"]
    ),
    "--attempts 8 --max-delay 30 --jitter decorrelated",
    *(
        f"--attempts unlimited {shape} --deadline-rule {rule}"
        for rule in RULES
        for shape in ["--deadline 7", "--deadline 10", "--deadline 20 --jitter equal"]
    ),
    "--attempts 12 --deadline 5 --jitter full",
    "--preset tenacity-exponential-jitter --attempts 7 --max-delay 8.5",
    "--preset urllib3 --attempts 9 --base-delay 1 --max-delay 16.5 --jitter-add 1 --retry-on 503",
    "--preset backon --jitter 100%-200% --attempts 9",
    "--preset p-retry",
    "--preset openai --attempts 7",
]
# Far enough for a power of two to overflow.
LONG_POLICIES = [
    "--attempts 1100 --max-delay 2",
    "--attempts 1100 --max-delay 2 --jitter equal",
]
BOTOCORE_POLICIES = ["--attempts 1", "--preset botocore", "--attempts 12"]
RESPONSES = [
    "403,200",
    "429,500,200",
    "500,502,599,503,200",
    "409,200",
    "429:30,503:1,200",
    "429:0,429:100000,200",
    "413:5,503,200",
]
NO_ANSWERS = ["timeout,connection-error,200", "connection-error,503,timeout,200"]
REPLAYED = {
    "tenacity": [
        "--attempts 4",
        "--retry-on 409,502-504 --respect-retry-after=false",
        "--deadline 20 --deadline-rule before-wait",
        "--deadline 20 --deadline-rule truncate",
        "--preset openai --jitter none",
        "--preset openai-legacy --jitter none",
        "--max-retry-after 10",
        "--attempts 4 --retry-on-timeout=false",
        "--preset tenacity-exponential",
        "--preset tenacity-exponential --retry-on-timeout=false",
    ],
    "p-retry": [
        "--preset p-retry",
        "--preset p-retry --retry-on-timeout=false",
        "--preset p-retry --retry-on 429,5xx",
        "--preset p-retry --retry-on 429,5xx --retry-on-timeout=false",
    ],
    "urllib3": [
        "--preset urllib3 --base-delay 2",
        "--preset urllib3 --base-delay 2 --attempts 4 --retry-on 429,5xx",
        "--preset urllib3 --retry-on 409,500 --respect-retry-after=false",
        "--preset urllib3 --max-retry-after 10",
    ],
    "botocore": ["--preset botocore --attempts 4"],
}
# A library, a policy, and a further flag that its export says it cannot honour.
UNHONOURED = [
    ("urllib3", "--preset urllib3 --retry-on 5xx", "--retry-on-timeout=false"),
    ("tenacity", "--retry-on 500", "--retry-on-hint 413,429"),
]
CLIENTS: dict[str, Callable[[str], drivers.Client]] = {
    "tenacity": drivers.tenacity_client,
    "urllib3": drivers.urllib3_client,
    "botocore": drivers.botocore_client,
}
Outcome = tuple[str, list[str]]


def retrylab(arguments: str) -> str:
    command = [sys.argv[1], *arguments.split()]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def result(arguments: str) -> Any:
    return json.loads(retrylab(f"{arguments} --format json"))


def promised(library: str, flags: str) -> Any:
    """The schedule asked for, unless the export says that it will run another."""
    export = result(f"export {library} {flags}")
    said = export["summary"]["differences"]
    differs = any(text.startswith(("Attempts", "Waits", "Deadline")) for text in said)
    return export if differs else result(f"schedule {flags}")


def faults(schedule: Any, requests: list[Waits], rounding: float) -> Iterator[str]:
    summary = schedule["summary"]
    for calls in {len(waits) + 1 for waits in requests}:
        if not summary["attempts_min"] <= calls <= summary["attempts_max"]:
            yield f"{calls} attempts"
    for index, row in enumerate(schedule["rows"][1:]):
        seen = [waits[index] for waits in requests if index < len(waits)]
        least, mean, most = (row[f"wait_{end}_s"] for end in ["min", "mean", "max"])
        slack = 1e-8 + 1e-6 * most + rounding * (index + 1)
        if seen and not least - slack <= min(seen) <= max(seen) <= most + slack:
            yield f"wait {index + 1} is {min(seen)} to {max(seen)}, not {least} to {most}"
        if len(seen) < 50:
            continue
        # No variance exceeds (most - mean)(mean - least).
        error = 5 * math.sqrt((most - mean) * (mean - least) / len(seen))
        if abs(statistics.fmean(seen) - mean) > error + slack:
            yield f"wait {index + 1} averages {statistics.fmean(seen)}, not {mean}"
        is_plain = row["mean_source"] == "exact" and mean == (least + most) / 2
        if is_plain and max(seen) - min(seen) < 0.75 * (most - least) - slack:
            yield f"wait {index + 1} covers too little of {least} to {most}"


def sampled(library: str, sources: list[str], samples: int) -> list[list[Waits]]:
    if library in CLIENTS:
        return [
            [drivers.waits_of(client, itertools.repeat("503")) for _ in range(samples)]
            for client in map(CLIENTS[library], sources)
        ]
    drive = drivers.p_retry_waits if library == "p-retry" else drivers.backon_waits
    return drive(sources, samples, Path(sys.argv[2]))


def check_schedules(library: str, cases: list[str], samples: int) -> Iterator[Outcome]:
    sources = [retrylab(f"export {library} {flags}") for flags in cases]
    rounding = 0.0005 if library == "p-retry" else 0
    for flags, requests in zip(cases, sampled(library, sources, samples), strict=True):
        found = faults(promised(library, flags), requests, rounding)
        yield f"export {library} {flags}", list(found)


def replayed(library: str, source: str, responses: str) -> list[Waits]:
    """The waits of one request, in each of the ways that the library is driven."""
    if library == "p-retry":
        return drivers.p_retry_waits([source], 1, Path(sys.argv[2]), responses)[0]
    clients = [CLIENTS[library](source)]
    if library == "tenacity":
        clients.append(drivers.tenacity_client(source, wraps_errors=True))
    return [drivers.waits_of(client, iter(responses.split(","))) for client in clients]


def check_decisions(library: str, flags: str, unhonoured: str = "") -> Outcome:
    source = retrylab(f"export {library} {flags} {unhonoured}")
    found = []
    if unhonoured and source == retrylab(f"export {library} {flags}"):
        found.append("it differs in silence")

    for responses in RESPONSES if library == "botocore" else RESPONSES + NO_ANSWERS:
        told = result(f"replay {flags} --statuses {responses}")["summary"]["delays_s"]
        for real in replayed(library, source, responses):
            # botocore always jitters, so only its count can be compared.
            gaps = [abs(a - b) for a, b in zip(real, told, strict=False)]
            if len(real) != len(told) or library != "botocore" and sum(gaps) > 1e-6:
                found.append(f"{responses} waits {real}, not {told}")
    return f"replay {library} {flags} {unhonoured}", found


def check_post(flags: str, retries: int) -> Outcome:
    client = drivers.urllib3_client(retrylab(f"export urllib3 {flags}"), "POST")
    made = len(drivers.waits_of(client, itertools.repeat("503")))
    return f"POST in urllib3 {flags}", [] if made == retries else [f"{made} retries"]


def outcomes() -> Iterator[Outcome]:
    for library in ["tenacity", "urllib3", "p-retry", "backon"]:
        yield from check_schedules(library, POLICIES, SAMPLES)
    for library in ["tenacity", "p-retry", "backon"]:
        yield from check_schedules(library, LONG_POLICIES, 3)
    yield from check_schedules("botocore", BOTOCORE_POLICIES, 60)
    for library, cases in REPLAYED.items():
        yield from (check_decisions(library, flags) for flags in cases)
    yield from itertools.starmap(check_decisions, UNHONOURED)
    yield check_post("--attempts 3", 0)
    yield check_post("--attempts 3 --idempotent", 2)


def main() -> int:
    random.seed(7)
    passed = failed = 0
    for name, found in outcomes():
        if found:
            failed += 1
            print(f"FAILED {name}: {'; '.join(found[:3])}")
        else:
            passed += 1
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
