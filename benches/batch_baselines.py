#!/usr/bin/env python3
"""What a capable user would write instead of `retrylab batch`: the speed baselines, on one core.

    pip install numpy numba simpy
    batch_baselines.py batch|batch-crowded|batch-wide [KEY=VALUE ...]

Prints JSON: each implementation's calls per CPU second (best of three, imports and compilation left
out) and its results. Keys and meanings are retrylab's; durations are seconds, and jitter is full.
"""

import json
import math
import random
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import simpy
from fleet_baselines import Z99, Process, compiled, sink

LLM: dict[str, float | str] = {
    "requests": 50_000,
    "concurrency": 16,
    "rate_limit": 8,
    "rate_burst": 500,
    "latency": 2,
    "latency_p99": 10,
    "failure_rate": 0.02,
    "attempts": 6,
    "base_delay": 0.5,
    "jitter": "full",
    "timeout": 30,
    "runs": 100,
}
WORKLOADS = {
    "batch": LLM,
    "batch-crowded": LLM | {"concurrency": 64},
    "batch-wide": LLM | {"concurrency": 2000, "rate_limit": 700},
}


class Job(NamedTuple):
    requests: float
    concurrency: float
    rate_limit: float
    rate_burst: float
    latency: float
    latency_p99: float
    failure_rate: float
    attempts: float
    base_delay: float
    timeout: float
    runs: float


# Successes, calls and the finish.
Run = tuple[int, int, float]


def run_simpy(job: Job, number: int) -> Run:
    """A process for each worker."""
    env, rng = simpy.Environment(), random.Random(number)
    sigma = math.log(job.latency_p99 / job.latency) / Z99
    left, successes, calls, full_at = int(job.requests), 0, 0, 0.0

    def worker() -> Process:
        nonlocal left, successes, calls, full_at
        while left:
            left -= 1
            for attempt in range(int(job.attempts)):
                if attempt:
                    yield env.timeout(rng.random() * job.base_delay * 2 ** (attempt - 1))
                calls += 1
                if (full_at - env.now) * job.rate_limit > job.rate_burst - 1:
                    continue
                full_at = max(full_at, env.now) + 1 / job.rate_limit
                took = job.latency * math.exp(rng.gauss(0, sigma))
                yield env.timeout(min(took, job.timeout))
                if took <= job.timeout and rng.random() >= job.failure_rate:
                    successes += 1
                    break

    for _ in range(int(job.concurrency)):
        env.process(worker())
    env.run()
    return successes, calls, env.now


@compiled
def event_loop(job: Job, rng: np.random.Generator) -> Run:
    """One heap of workers, each with its attempts so far. A call and the wait after it are one event."""
    sigma = math.log(job.latency_p99 / job.latency) / Z99
    busy = int(job.concurrency)
    due, made = np.zeros(busy + 1), np.zeros(busy + 1, np.int64)
    left, successes, calls, full_at, now = int(job.requests), 0, 0, 0.0, 0.0
    while busy:
        now, attempt = due[0], made[0] + 1
        if attempt == 1:
            if not left:
                busy -= 1
                sink(due, made, busy, due[busy], made[busy])
                continue
            left -= 1
        calls += 1
        end, ok = now, False
        if (full_at - now) * job.rate_limit <= job.rate_burst - 1:
            full_at = max(full_at, now) + 1 / job.rate_limit
            took = job.latency * math.exp(sigma * rng.standard_normal())
            end, ok = now + min(took, job.timeout), took <= job.timeout and rng.random() >= job.failure_rate
        if ok or attempt == job.attempts:
            successes += ok
            sink(due, made, busy, end, 0)
        else:
            sink(due, made, busy, end + rng.random() * job.base_delay * (1 << (attempt - 1)), attempt)
    return successes, calls, now


def run_numba(job: Job, number: int) -> Run:
    run: Run = event_loop(job, np.random.Generator(np.random.SFC64(number)))
    return run


def measure(run: Callable[[Job, int], Run], job: Job) -> dict[str, float]:
    run(job._replace(requests=1.0), 0)
    best = math.inf
    for _ in range(3):
        start = time.process_time()
        successes, calls, finish = np.mean([run(job, number) for number in range(int(job.runs))], axis=0)
        best = min(best, time.process_time() - start)
    return {
        "calls_per_s": calls * job.runs / best,
        "success_rate": successes / job.requests,
        "total_calls": calls,
        "finish_s": finish,
    }


def main(workload: str, *overrides: str) -> None:
    keys = WORKLOADS[workload] | dict(override.split("=") for override in overrides)
    if keys.pop("jitter") != "full":
        sys.exit("the baselines have only full jitter")
    job = Job(**{key: float(value) for key, value in keys.items()})
    measured = {"batch_numba": measure(run_numba, job), "batch_simpy": measure(run_simpy, job._replace(runs=1.0))}
    print(json.dumps(measured, indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
