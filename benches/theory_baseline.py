#!/usr/bin/env python3
"""A request's chance of failure on an even grid of time: by the model checker Storm, and in NumPy.

    theory_baseline.py WORKLOAD

Both take the same steps, and neither shares anything with retrylab. Each is timed on the coarsest grid
that is within 0.05% of the truth, which is found first and for free. The error falls as the square of the step.
"""

import json
import math
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist

import numpy as np
import stormpy
from numpy.typing import NDArray

Array = NDArray[np.float64]
ACCURACY = 5e-4
LOWEST_SHARE_OF_WAIT = {"full": 0.0, "equal": 0.5, "none": 1.0}


@dataclass(frozen=True)
class Request:
    """retrylab's keys. Waits double, and every time is a multiple of 0.25 s."""

    failure_rate: float = 0.01
    outage_share: float = 0.02
    outage_length: float = 20.0
    attempts: int = 8
    base_delay: float = 0.5
    max_delay: float = 60.0
    jitter: str = "full"
    deadline: float = 30.0
    # Log-normal, or 0 for calls that take no time.
    latency: float = 0.0
    latency_p99: float = 0.0
    timeout: float = 0.0

    def keys(self) -> dict[str, float | str]:
        return {key: value for key, value in vars(self).items() if value}

    def forgetting(self, seconds: Array) -> Array:
        """The chance that the service's state is drawn afresh within so long."""
        return -np.expm1(-seconds / (self.outage_length * (1 - self.outage_share)))

    def slower_than(self, seconds: Array) -> Array:
        if not self.latency:
            return np.zeros_like(seconds)
        sigma = math.log(self.latency_p99 / self.latency) / NormalDist().inv_cdf(0.99)
        deviations = np.log(np.maximum(seconds, 1e-300) / self.latency) / sigma
        return np.array([math.erfc(z / math.sqrt(2)) / 2 for z in deviations])

    def wait(self, failures: int, step: float) -> Array:
        """The chance of each number of steps, by the trapezoid rule."""
        nominal = min(self.base_delay * 2 ** (failures - 1), self.max_delay)
        low, high = round(nominal * LOWEST_SHARE_OF_WAIT[self.jitter] / step), round(nominal / step)
        chances = np.zeros(high + 1)
        chances[low:] = 1
        chances[[low, high]] = 0.5
        return np.asarray(chances / chances.sum())

    def failed_call(self, step: float) -> Array:
        """The same for a call that fails or times out."""
        steps = round(self.timeout / step)
        beyond = self.slower_than((np.arange(steps) + 0.5) * step)
        return -np.diff(np.concatenate([[1], beyond, [0]]))

    def too_slow(self, step: float) -> Array:
        """For each start, the chance that a success outlasts the timeout or the deadline."""
        left = self.deadline - np.arange(round(self.deadline / step) + 1) * step
        near = left[left < self.timeout]
        far = self.slower_than(np.array([self.timeout]))
        return np.concatenate([np.repeat(far, len(left) - len(near)), self.slower_than(near)])


WORKLOADS = {
    "theory": Request(),
    "theory_rare": Request(outage_share=1e-5, outage_length=2),
    "theory_latency": Request(latency=0.5, latency_p99=3, timeout=2, jitter="equal", base_delay=1),
}


def by_numpy(request: Request, step: float) -> float:
    points = round(request.deadline / step) + 1
    settled = np.array([[1 - request.outage_share], [request.outage_share]])
    rates = np.array([[request.failure_rate], [1.0]])
    too_slow, call = request.too_slow(step), request.failed_call(step)
    lost = 0.0

    def after(mass: Array, chances: Array) -> Array:
        nonlocal lost
        forgotten = chances * request.forgetting(np.arange(len(chances), dtype=np.float64) * step)
        kept = chances - forgotten
        moved = settled * np.convolve(mass[0] + mass[1], forgotten)
        moved[0] += np.convolve(mass[0], kept)
        moved[1] += np.convolve(mass[1], kept)
        lost += moved[:, points:].sum()
        return np.asarray(moved[:, :points])

    mass = settled.copy()
    for attempt in range(1, request.attempts):
        if request.latency:
            timed_out = np.zeros_like(call)
            timed_out[-1] = 1
            slow = after(mass * (1 - rates) * too_slow[: mass.shape[1]], timed_out)
            mass = after(mass * rates, call) + slow
        else:
            mass = mass * rates
        mass = after(mass, request.wait(attempt, step))
        if mass.shape[1] == points:
            # The last point stands for half a step on each side of the deadline.
            mass[:, -1] /= 2
            lost += mass[:, -1].sum()
    return float(lost + (mass * (rates + (1 - rates) * too_slow[: mass.shape[1]])).sum())


def prism_model(request: Request, step: float) -> str:
    """Phases: 0 starts, 1 calls, 2 has failed, 3 has timed out, 4 waits, 5 is lost, 6 succeeds, 7 has waited."""
    last = round(request.deadline / step)
    share, rate = request.outage_share, request.failure_rate

    def moves(chances: Array, then: str) -> str:
        branches = [f"{float(chances[last + 1 :].sum())!r} : (phase'=5)"] if len(chances) > last + 1 else []
        forgetting = request.forgetting(np.arange(len(chances), dtype=np.float64) * step).tolist()
        for steps, chance in enumerate(chances[: last + 1].tolist()):
            fresh = forgetting[steps]
            for state, settled in (("true", share), ("false", 1 - share)):
                odds = f"{chance!r} * ({fresh * settled!r} + (down={state} ? {1 - fresh!r} : 0))"
                branches += [f"{odds} : (t'=min(t+{steps}, {last + 1})) & (down'={state}) & {then}"] * (chance > 0)
        return " + ".join(branches)

    call = request.failed_call(step)
    timed_out = np.zeros_like(call)
    timed_out[-1] = 1
    to_wait = "(phase'=4)"
    fails = f"(down ? 1 : {rate!r})"
    lines = [
        f"dtmc module request phase : [0..7]; t : [0..{last + 1}]; down : bool; attempt : [1..{request.attempts}];",
        f"[] phase=0 -> {share!r} : (phase'=1) & (down'=true) + {1 - share!r} : (phase'=1);",
        f"[] (phase=2 | phase=3) & attempt={request.attempts} -> (phase'=5);",
        f"[] phase=2 & attempt<{request.attempts} -> {moves(call, to_wait)};",
        f"[] phase=3 & attempt<{request.attempts} -> {moves(timed_out, to_wait)};",
        f"[] (phase=4 | phase=7) & t>{last} -> (phase'=5);",
        f"[] phase=7 & t<{last} -> (phase'=1); [] phase=7 & t={last} -> 0.5 : (phase'=1) + 0.5 : (phase'=5);",
    ]
    too_slow = request.too_slow(step).tolist()
    changes = [start for start in range(last + 1) if start == 0 or too_slow[start] != too_slow[start - 1]]
    for start, end in zip(changes, [*changes[1:], last + 1], strict=True):
        slow = too_slow[start]
        served = f"(1-{fails}) * {slow!r} : (phase'=3) + (1-{fails}) * {1 - slow!r} : (phase'=6)"
        lines.append(f"[] phase=1 & t>={start} & t<{end} -> {fails} : (phase'=2) + {served};")
    for attempt in range(1, request.attempts):
        waits = moves(request.wait(attempt, step), f"(phase'=7) & (attempt'={attempt + 1})")
        lines.append(f"[] phase=4 & t<={last} & attempt={attempt} -> {waits};")
    return "\n".join([*lines, "[] phase=5 | phase=6 -> true; endmodule"])


def by_storm(request: Request, step: float) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "request.pm")
        path.write_text(prism_model(request, step))
        program = stormpy.parse_prism_program(str(path))
    properties = stormpy.parse_properties("P=? [F phase=5]", program)
    model = stormpy.build_model(program, properties)
    return float(stormpy.model_checking(model, properties[0]).get_value(model.initial_states[0]))


def extrapolated(solve: Callable[[Request, float], float], request: Request, step: float) -> float:
    """Richardson's, from this step and twice it."""
    return (4 * solve(request, step) - solve(request, 2 * step)) / 3


def measure(solve: Callable[[Request, float], float], request: Request, step: float, repeats: int) -> dict[str, float]:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        failure = solve(request, step)
        times.append(time.process_time() - start)
    return {"rows_per_s": 1 / min(times), "failure": failure, "step": step}


def main(workload: str) -> None:
    request = WORKLOADS[workload]
    truth = extrapolated(by_numpy, request, 1 / 512)
    step = 0.25
    while abs(by_numpy(request, step) / truth - 1) > ACCURACY:
        step /= 2
    print(json.dumps({"numpy": measure(by_numpy, request, step, 200), "storm": measure(by_storm, request, step, 2)}))


if __name__ == "__main__":
    main(sys.argv[1])
