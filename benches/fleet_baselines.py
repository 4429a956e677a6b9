#!/usr/bin/env python3
"""What a capable user would write instead of `retrylab capacity`: the speed baselines, on one core.

    pip install numpy numba simpy
    fleet_baselines.py outage|small|large|collapse|long-timeout [KEY=VALUE ...]

Prints JSON: each implementation's calls per CPU second (best of three, imports and compilation left
out) and its results. Keys and meanings are retrylab's; durations are seconds, and jitter is full.
SimPy makes only as many of the runs as give it about 50,000 requests, and none where one run would take it minutes.
"""

import json
import math
import random
import sys
import time
from collections.abc import Callable, Generator
from typing import Any, NamedTuple

import numba
import numpy as np
import simpy
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]
Process = Generator[simpy.Event, Any, None]

Z99 = 2.3263478740408408
SIMPY_REQUESTS = 50_000
OUTAGE: dict[str, float | str] = {
    "rate": 500,
    "duration": 120,
    "workers": 100,
    "queue": 200,
    "latency": 0.1,
    "latency_p99": 0.5,
    "failure_rate": 0.05,
    "attempts": 3,
    "base_delay": 0.5,
    "jitter": "full",
    "timeout": 1.0,
    "incident_at": 30,
    "incident_length": 20,
    "runs": 100,
}
WORKLOADS = {
    "outage": OUTAGE,
    "small": OUTAGE | {"rate": 20, "workers": 4, "queue": 10, "runs": 2500},
    "large": OUTAGE | {"rate": 20_000, "workers": 4000, "queue": 8000, "runs": 4},
    "collapse": OUTAGE | {"queue": 1_000_000, "runs": 50},
    "long-timeout": OUTAGE | {"queue": 20_000, "timeout": 60.0, "attempts": 6, "base_delay": 2.0},
}


class Fleet(NamedTuple):
    rate: float
    duration: float
    workers: float
    queue: float
    latency: float
    latency_p99: float
    failure_rate: float
    attempts: float
    base_delay: float
    timeout: float
    incident_at: float
    incident_length: float
    runs: float


class Run(NamedTuple):
    successes: int
    times: Floats
    calls_by_second: Counts


def seconds_at_most(fleet: Fleet) -> int:
    return int(fleet.duration + fleet.attempts * fleet.timeout + fleet.base_delay * 2**fleet.attempts) + 1


def run_simpy(fleet: Fleet, number: int) -> Run:
    """A process for each request, and a Resource. A call is callbacks, which cost less than a process."""
    env, rng = simpy.Environment(), random.Random(number)
    workers = simpy.Resource(env, int(fleet.workers))
    mu, sigma = (
        math.log(fleet.latency),
        math.log(fleet.latency_p99 / fleet.latency) / Z99,
    )
    times: list[float] = []
    calls, successes = [0] * seconds_at_most(fleet), 0

    def call() -> simpy.Event:
        answer, turn, gives_up = env.event(), workers.request(), env.now + fleet.timeout

        def settle(ok: bool) -> None:
            if not answer.triggered:
                answer.succeed(ok)

        def finish(served: simpy.Event) -> None:
            workers.release(turn)
            settle(bool(served.value))

        def serve(_: simpy.Event) -> None:
            is_down = 0 <= env.now - fleet.incident_at < fleet.incident_length
            took = math.exp(rng.gauss(mu, sigma))
            env.timeout(took, not is_down and rng.random() >= fleet.failure_rate).callbacks.append(finish)
            if not had_to_wait and env.now + took > gives_up:
                env.timeout(fleet.timeout).callbacks.append(lambda _: settle(False))

        # A timer is set only if it can matter.
        had_to_wait = not turn.triggered
        if had_to_wait:
            env.timeout(fleet.timeout).callbacks.append(lambda _: settle(False))
        turn.callbacks.append(serve)
        return answer

    def request() -> Process:
        nonlocal successes
        born = env.now
        for attempt in range(int(fleet.attempts)):
            if attempt:
                yield env.timeout(rng.random() * fleet.base_delay * 2 ** (attempt - 1))
            calls[int(env.now)] += 1
            has_room = workers.count < fleet.workers or len(workers.queue) < fleet.queue
            if has_room and (yield call()):
                successes += 1
                break
        times.append(env.now - born)

    def arrivals() -> Process:
        while env.now + (gap := rng.expovariate(fleet.rate)) < fleet.duration:
            yield env.timeout(gap)
            env.process(request())

    env.process(arrivals())
    env.run()
    return Run(successes, np.array(times), np.array(calls))


compiled = numba.njit(fastmath=True, error_model="numpy", forceinline=True)


@compiled
def sink(keys: Floats, items: Counts, size: int, key: float, item: int) -> None:
    """Replaces the top of a binary heap."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += (child + 1 < size) & (keys[child + 1] < keys[child])
        if keys[child] >= key:
            break
        keys[at], items[at], at = keys[child], items[child], child
    keys[at], items[at] = key, item


@compiled
def rise(keys: Floats, items: Counts, at: int, key: float, item: int) -> None:
    """Adds to a binary heap of `at` items."""
    while at > 0 and keys[(at - 1) >> 1] > key:
        parent = (at - 1) >> 1
        keys[at], items[at], at = keys[parent], items[parent], parent
    keys[at], items[at] = key, item


@compiled
def occupy(free_at: Floats, until: float) -> None:
    """Replaces the top of a binary heap of bare times, which ends in a sentinel."""
    at = 0
    while 2 * at + 2 < free_at.size:
        child = 2 * at + 1
        child += free_at[child + 1] < free_at[child]
        if free_at[child] >= until:
            break
        free_at[at], at = free_at[child], child
    free_at[at] = until


@compiled
def event_loop(fleet: Fleet, rng: np.random.Generator, times: Floats, calls: Counts) -> tuple[int, int]:
    """One heap of retries and one of workers. With a first-in, first-out queue a call's end is known when
    it arrives, so there are no events for departures or timeouts: retrylab's own shortcut."""
    never, places = 1e300, int(fleet.queue)
    sigma = math.log(fleet.latency_p99 / fleet.latency) / Z99
    due, retries, pending = np.empty(times.size), np.empty(times.size, np.int64), 0
    free_at = np.zeros(int(fleet.workers) + 1)
    free_at[-1] = never
    # When each of the latest calls to wait leaves the queue: it is full while the oldest has not.
    leaving, oldest, has_wrapped = np.empty(places + 1), 0, False
    arrival, requests, successes = rng.standard_exponential() / fleet.rate, 0, 0
    while pending or arrival < never:
        if pending and due[0] < arrival:
            now, request, attempt = due[0], retries[0] >> 20, (retries[0] & 0xFFFFF) + 1
            pending -= 1
            sink(due, retries, pending, due[pending], retries[pending])
        else:
            now, request, attempt = arrival, requests, 1
            times[request], requests = now, requests + 1
            arrival += rng.standard_exponential() / fleet.rate
            arrival = arrival if arrival < fleet.duration else never
        calls[int(now)] += 1
        start, end, ok = max(now, free_at[0]), now, False
        if start == now or (places > 0 and not (has_wrapped and leaving[oldest] > now)):
            if start > now:
                leaving[oldest], oldest = start, oldest + 1
                if oldest == places:
                    oldest, has_wrapped = 0, True
            end = start + fleet.latency * math.exp(sigma * rng.standard_normal())
            occupy(free_at, end)
            is_down = 0 <= start - fleet.incident_at < fleet.incident_length
            ok = end - now <= fleet.timeout and not is_down and rng.random() >= fleet.failure_rate
            end = min(end, now + fleet.timeout)
        if ok or attempt == fleet.attempts:
            successes += ok
            times[request] = end - times[request]
        else:
            wait = rng.random() * fleet.base_delay * (1 << (attempt - 1))
            rise(due, retries, pending, end + wait, request << 20 | attempt)
            pending += 1
    return requests, successes


def run_numba(fleet: Fleet, number: int) -> Run:
    expected = fleet.rate * fleet.duration
    times = np.empty(int(expected + 10 * math.sqrt(expected) + 100))
    calls = np.zeros(seconds_at_most(fleet), np.int64)
    requests, successes = event_loop(fleet, np.random.Generator(np.random.SFC64(number)), times, calls)
    return Run(successes, times[:requests], calls)


def results(run: Callable[[Fleet, int], Run], fleet: Fleet) -> dict[str, float]:
    requests = successes = calls = peaks = 0
    histogram = np.zeros(1 << 15, np.int64)
    for number in range(int(fleet.runs)):
        outcome = run(fleet, number)
        requests, successes = (
            requests + outcome.times.size,
            successes + outcome.successes,
        )
        calls, peaks = (
            calls + int(outcome.calls_by_second.sum()),
            peaks + int(outcome.calls_by_second.max()),
        )
        # Buckets under 1% wide: a float32's exponent and top seven fraction bits.
        buckets = np.bincount(np.abs(outcome.times).astype(np.float32).view(np.int32) >> 16)
        histogram[: buckets.size] += buckets
    ranks = np.searchsorted(np.cumsum(histogram), [0.5 * requests, 0.99 * requests])
    p50, p99 = (ranks << 16 | 0x8000).astype(np.int32).view(np.float32)
    return {
        "calls": calls,
        "success_rate": successes / requests,
        "mean_calls": calls / requests,
        "peak_rps": peaks / fleet.runs,
        "time_p50_s": float(p50),
        "time_p99_s": float(p99),
    }


def measure(run: Callable[[Fleet, int], Run], fleet: Fleet) -> dict[str, float]:
    run(fleet._replace(duration=1.0), 0)
    best = math.inf
    for _ in range(3):
        start = time.process_time()
        result = results(run, fleet)
        best = min(best, time.process_time() - start)
        if best > 10:
            break
    return {"calls_per_s": result.pop("calls") / best} | result


def main(workload: str, *overrides: str) -> None:
    keys = WORKLOADS[workload] | dict(override.split("=") for override in overrides)
    if keys.pop("jitter") != "full":
        sys.exit("the baselines have only full jitter")
    fleet = Fleet(**{key: float(value) for key, value in keys.items()})
    few_runs = min(fleet.runs, math.ceil(SIMPY_REQUESTS / (fleet.rate * fleet.duration)))
    measured = {"fleet_numba": measure(run_numba, fleet)}
    if fleet.rate * fleet.duration <= 10 * SIMPY_REQUESTS:
        measured["fleet_simpy"] = measure(run_simpy, fleet._replace(runs=few_runs))
    print(json.dumps(measured, indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
