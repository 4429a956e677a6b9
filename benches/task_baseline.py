#!/usr/bin/env python3
"""The speed baseline for `retrylab task`: a Numba loop for the same model, on one core.

    task_baseline.py task|task_outages [KEY=VALUE ...]

Prints JSON, as baselines.py does. The generator is inlined, as NumPy's costs a call through a
pointer; a call's fate is one integer comparison; and outages are drawn only when one phase ends.
"""

import json
import math
import sys

import numba
import numpy as np
from baselines import CHUNK, Result, bucket_of, measure, summary
from numpy.typing import NDArray

TASK = {"steps": 200, "step_time": 10.0, "attempts": 3, "base_delay": 1.0, "kicks": 3, "kick_interval": 60.0}
WORKLOADS: dict[str, dict[str, float]] = {
    "task": TASK | {"failure_rate": 0.05, "trials": 1e6},
    "task_outages": TASK | {"failure_rate": 0.01, "outage_share": 0.02, "outage_length": 120.0, "trials": 1e6},
}
Word = np.uint64


@numba.njit(inline="always")
def sfc64(a: Word, b: Word, c: Word, counter: Word) -> tuple[Word, Word, Word, Word, Word]:
    """A draw, and the next state."""
    bits = a + b + counter
    return bits, b ^ (b >> Word(11)), c + (c << Word(3)), ((c << Word(24)) | (c >> Word(40))) + bits, counter + Word(1)


@numba.njit(fastmath=True)
def task_chunk(
    rng: np.random.Generator,
    times: NDArray[np.float32],
    steps: int,
    step_time: float,
    attempts: int,
    base_delay: float,
    kicks: int,
    kick_interval: float,
    failure_rate: float,
    outage_share: float,
    outage_length: float,
) -> tuple[int, int]:
    a, b, c = Word(rng.integers(0, 1 << 62)), Word(rng.integers(0, 1 << 62)), Word(rng.integers(0, 1 << 62))
    counter, threshold = Word(1), Word(failure_rate * 2.0**64)
    gap = outage_length * (1 - outage_share) / outage_share if outage_share else 1e300
    successes = calls = 0
    for trial in range(times.size):
        down = rng.random() < outage_share
        now, until = -step_time, rng.standard_exponential() * (outage_length if down else gap)
        done = True
        for _ in range(steps):
            now += step_time
            attempt, kick, wait = 1, 0, base_delay
            while True:
                while now >= until:
                    down = not down
                    until += rng.standard_exponential() * (outage_length if down else gap)
                calls += 1
                bits, a, b, c, counter = sfc64(a, b, c, counter)
                if bits >= threshold and not down:
                    break
                if attempt < attempts:
                    now, attempt, wait = now + wait, attempt + 1, wait * 2
                elif kick < kicks:
                    now, kick, attempt, wait = now + kick_interval, kick + 1, 1, base_delay
                else:
                    done = False
                    break
            if not done:
                break
        successes += done
        times[trial] = now
    return successes, calls


def task_numba(
    steps: float,
    step_time: float,
    attempts: int,
    base_delay: float,
    kicks: float,
    kick_interval: float,
    failure_rate: float,
    trials: int,
    outage_share: float = 0.0,
    outage_length: float = math.inf,
) -> Result:
    rng, times = np.random.Generator(np.random.SFC64(7)), np.empty(CHUNK, np.float32)
    histogram, totals = np.zeros(1 << 15, np.int64), np.zeros(2, np.int64)
    policy = (attempts, base_delay, int(kicks), kick_interval)
    for _ in range(trials // CHUNK):
        totals += task_chunk(rng, times, int(steps), step_time, *policy, failure_rate, outage_share, outage_length)
        histogram += np.bincount(bucket_of(times), minlength=1 << 15)
    return summary(trials, int(totals[0]), int(totals[1]), histogram)


def main(workload: str, *overrides: str) -> None:
    keys = WORKLOADS[workload] | {key: float(value) for key, value in (o.split("=") for o in overrides)}
    keys |= {"attempts": int(keys["attempts"]), "trials": int(keys["trials"]) // CHUNK * CHUNK}
    print(json.dumps({task_numba.__name__: measure(task_numba, keys)}, indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
