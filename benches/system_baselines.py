#!/usr/bin/env python3
"""What a capable user would write for a system of five services: the speed baselines, on one core.

    pip install numpy numba simpy ciw
    system_baselines.py system|system-large

Prints JSON: each implementation's calls per CPU second, over all services (best of three, imports and
compilation left out), and its results. Ciw cannot hold a worker through a call or retry, so it gets an
easier job: the same five queues in a row.
"""

import json
import math
import random
import sys
import time
from collections.abc import Callable, Generator
from typing import Any, NamedTuple

import ciw
import numpy as np
import simpy
from fleet_baselines import Z99, Counts, Floats, Process, compiled, occupy, rise, sink


class Service(NamedTuple):
    name: str
    latency: float
    latency_p99: float
    failure_rate: float
    # At 500 requests a second.
    workers: int


class Call(NamedTuple):
    caller: int
    to: int
    stage: int
    attempts: int
    timeout: float


SERVICES = [
    Service("gateway", 0.002, 0.01, 0, 800),
    Service("checkout", 0.01, 0.05, 0.001, 600),
    Service("payment", 0.1, 0.5, 0.02, 300),
    Service("inventory", 0.02, 0.1, 0.01, 40),
    Service("ledger", 0.015, 0.05, 0.005, 20),
]
# By caller and stage; the first is from outside.
CALLS = [Call(-1, 0, 0, 1, 5), Call(0, 1, 0, 2, 2), Call(1, 2, 1, 2, 1), Call(1, 3, 1, 3, 0.3), Call(1, 4, 2, 3, 0.3)]
DURATION, BASE_DELAY = 120, 0.05
# Payment is down.
DOWN, INCIDENT_AT, INCIDENT_LENGTH = 2, 30, 20
WORKLOADS: dict[str, dict[str, float | str]] = {
    "system": {"rate": 500, "runs": 20},
    "system-large": {"rate": 10_000, "runs": 2},
}
ATTEMPT, TIMEOUT, STAGE, FREE = range(4)

# Requests, successes, and the calls at each service.
Run = tuple[int, int, Counts]


def workers(service: Service, rate: float) -> int:
    return int(service.workers * rate / 500)


def scenario(rate: float) -> str:
    """The same system for retrylab."""
    text = f'policy = {{ base_delay = {BASE_DELAY}, jitter = "full" }}\nfleet.duration = {DURATION}\n'
    for index, own in enumerate(SERVICES):
        text += f"[services.{own.name}]\nlatency = {own.latency}\nlatency_p99 = {own.latency_p99}\n"
        text += f"failure_rate = {own.failure_rate}\nworkers = {workers(own, rate)}\n"
        text += f"incident_at = {INCIDENT_AT}\nincident_length = {INCIDENT_LENGTH}\n" * (index == DOWN)
    for call in CALLS:
        text += "[[call]]\n" + f'from = "{SERVICES[call.caller].name}"\n' * (call.caller >= 0)
        text += f'to = "{SERVICES[call.to].name}"\nstage = {call.stage}\n'
        text += f"attempts = {call.attempts}\ntimeout = {call.timeout}\n"
    return text


def sigma(service: Service) -> float:
    return math.log(service.latency_p99 / service.latency) / Z99


def run_simpy(rate: float, number: int) -> Run:
    """A process for each call, and a Resource for each service."""
    env, rng = simpy.Environment(), random.Random(number)
    pools = [simpy.Resource(env, workers(own, rate)) for own in SERVICES]
    stages = [
        [[call for call in CALLS if (call.caller, call.stage) == (index, stage)] for stage in range(3)]
        for index in range(len(SERVICES))
    ]
    calls, requests, successes = [0] * len(SERVICES), 0, 0

    def visit(index: int) -> Generator[simpy.Event, Any, bool]:
        own = SERVICES[index]
        with pools[index].request() as turn:
            yield turn
            is_down = index == DOWN and 0 <= env.now - INCIDENT_AT < INCIDENT_LENGTH
            yield env.timeout(own.latency * math.exp(rng.gauss(0, sigma(own))))
            ok = not is_down and rng.random() >= own.failure_rate
            for stage in stages[index]:
                if ok and len(stage) == 1:
                    ok = yield from request(stage[0])
                elif ok and stage:
                    ended = yield env.all_of([env.process(request(call)) for call in stage])
                    ok = all(ended.values())
            return ok

    def request(call: Call) -> Generator[simpy.Event, Any, bool]:
        for attempt in range(call.attempts):
            if attempt:
                yield env.timeout(rng.random() * BASE_DELAY * 2 ** (attempt - 1))
            calls[call.to] += 1
            answer = env.process(visit(call.to))
            yield answer | env.timeout(call.timeout)
            if answer.triggered and answer.value:
                return True
        return False

    def outside() -> Process:
        nonlocal successes
        ok = yield from request(CALLS[0])
        successes += ok

    def arrivals() -> Process:
        nonlocal requests
        while env.now + (gap := rng.expovariate(rate)) < DURATION:
            yield env.timeout(gap)
            requests += 1
            env.process(outside())

    env.process(arrivals())
    env.run()
    return requests, successes, np.array(calls)


def run_ciw(rate: float, number: int) -> Run:
    count = len(SERVICES)
    network = ciw.create_network(
        arrival_distributions=[ciw.dists.Exponential(rate), *[None] * (count - 1)],
        service_distributions=[ciw.dists.Lognormal(math.log(own.latency), sigma(own)) for own in SERVICES],
        number_of_servers=[workers(own, rate) for own in SERVICES],
        routing=[[float(to == index + 1) for to in range(count)] for index in range(count)],
    )
    ciw.seed(number)
    simulation = ciw.Simulation(network)
    simulation.simulate_until_max_time(DURATION)
    calls = np.bincount([record.node - 1 for record in simulation.get_all_records()])
    return int(calls[0]), int(calls[0]), calls


class Model(NamedTuple):
    latency: Floats
    sigma: Floats
    failure_rate: Floats
    workers: Counts
    # Each service's calls start here, and end where the next one's start.
    first_call: Counts
    to: Counts
    stage: Counts
    attempts: Counts
    timeout: Floats


@compiled
def event_loop(model: Model, rate: float, rng: np.random.Generator, rows: Counts, ends: Floats) -> Run:
    """One heap of events. A service that calls no other has a heap of workers and no events, and what is
    known is acted on ahead of time: retrylab's own shortcuts. A row is a request (call, attempt awaited,
    attempts, visit) or a visit (request, its attempt, next call, requests pending, failed), and is never reused."""
    never, count = 1e300, model.latency.size
    due, events, pending = np.empty(ends.size), np.empty(ends.size, np.int64), 0
    free_at = np.full((count, model.workers.max() + 1), never)
    for service in range(count):
        free_at[service, : model.workers[service]] = 0
    spare, calls = model.workers.copy(), np.zeros(count, np.int64)
    # Each queue is a list through the visits' last column.
    heads, tails = np.full(count, -1), np.full(count, -1)
    arrival, requests, successes, made = rng.standard_exponential() / rate, 0, 0, 0

    while pending or arrival < never:
        if pending and due[0] < arrival:
            now, kind, attempt, row = due[0], events[0] & 3, events[0] >> 2 & 63, events[0] >> 8
            pending -= 1
            sink(due, events, pending, due[pending], events[pending])
        else:
            now, kind, attempt, row = arrival, ATTEMPT, 0, made
            rows[row, 0], rows[row, 2], rows[row, 3] = 0, 0, -1
            made, requests = made + 1, requests + 1
            arrival += rng.standard_exponential() / rate
            arrival = arrival if arrival < DURATION else never

        # The requests that make an attempt, or the one that times out.
        first, last, starting = row, row + 1, -1
        if kind == TIMEOUT and rows[row, 1] != attempt:
            continue
        if kind == STAGE:
            first, call = made, rows[row, 2]
            end, stage = model.first_call[model.to[rows[rows[row, 0], 0]] + 1], model.stage[call]
            while call < end and model.stage[call] == stage:
                rows[made, 0], rows[made, 2], rows[made, 3] = call, 0, row
                made, call = made + 1, call + 1
            last, rows[row, 2], rows[row, 3] = made, call, made - first
        elif kind == FREE:
            starting = heads[row]
            if starting < 0:
                spare[row] += 1
                continue
            heads[row] = rows[starting, 5]

        for own in range(first, last):
            request, at, ok = own, now, False
            if kind == ATTEMPT or kind == STAGE:
                call = rows[request, 0]
                service, gives_up = model.to[call], now + model.timeout[call]
                calls[service] += 1
                rows[request, 2] += 1
                rows[request, 1] = rows[request, 2]
                if model.first_call[service] == model.first_call[service + 1]:
                    start = max(now, free_at[service, 0])
                    at = start + model.latency[service] * math.exp(model.sigma[service] * rng.standard_normal())
                    occupy(free_at[service, : model.workers[service] + 1], at)
                    is_down = service == DOWN and 0 <= start - INCIDENT_AT < INCIDENT_LENGTH
                    ok = at <= gives_up and not is_down and rng.random() >= model.failure_rate[service]
                    at = min(at, gives_up)
                else:
                    rise(due, events, pending, gives_up, request << 8 | rows[request, 2] << 2 | TIMEOUT)
                    starting, made, pending, ends[request] = made, made + 1, pending + 1, gives_up
                    rows[starting, 0], rows[starting, 1], rows[starting, 5] = request, rows[request, 2], -1
                    if not spare[service]:
                        if heads[service] < 0:
                            heads[service] = starting
                        else:
                            rows[tails[service], 5] = starting
                        tails[service], starting = starting, -1
                        continue
                    spare[service] -= 1

            # A visit that takes a worker, or whose stage has ended, goes on or answers.
            visit, starting = starting, -1
            if visit >= 0:
                service = model.to[rows[rows[visit, 0], 0]]
                ends[visit] = now + model.latency[service] * math.exp(model.sigma[service] * rng.standard_normal())
                rows[visit, 2], rows[visit, 4] = model.first_call[service], rng.random() < model.failure_rate[service]
            while True:
                if visit >= 0:
                    request, at, ok = rows[visit, 0], ends[visit], not rows[visit, 4]
                    service = model.to[rows[request, 0]]
                    goes_on = ok and rows[visit, 2] < model.first_call[service + 1]
                    rise(due, events, pending, at, visit << 8 | STAGE if goes_on else service << 8 | FREE)
                    pending += 1
                    if goes_on or rows[request, 1] != rows[visit, 1] or at > ends[request]:
                        break

                rows[request, 1], tries, visit = 0, rows[request, 2], rows[request, 3]
                if not ok and tries < model.attempts[rows[request, 0]]:
                    rise(due, events, pending, at + rng.random() * BASE_DELAY * (1 << (tries - 1)), request << 8)
                    pending += 1
                    break
                if visit < 0:
                    successes += ok
                    break
                ends[visit] = max(ends[visit], at)
                rows[visit, 3], rows[visit, 4] = rows[visit, 3] - 1, rows[visit, 4] | (not ok)
                if rows[visit, 3]:
                    break
    return requests, successes, calls


def numba_runner(rate: float) -> Callable[[float, int], Run]:
    callers = [call.caller for call in CALLS]
    model = Model(
        np.array([own.latency for own in SERVICES]),
        np.array([sigma(own) for own in SERVICES]),
        np.array([own.failure_rate for own in SERVICES], float),
        np.array([workers(own, rate) for own in SERVICES]),
        np.searchsorted(callers, np.arange(len(SERVICES) + 1)),
        np.array([call.to for call in CALLS]),
        np.array([call.stage for call in CALLS]),
        np.array([call.attempts for call in CALLS]),
        np.array([call.timeout for call in CALLS], float),
    )
    size = int(12 * rate * DURATION)
    rows, ends = np.zeros((size, 6), np.int64), np.zeros(size)

    def run(rate: float, number: int) -> Run:
        counts: Run = event_loop(model, rate, np.random.Generator(np.random.SFC64(number)), rows, ends)
        return counts

    run(rate, 0)
    return run


def measure(run: Callable[[float, int], Run], rate: float, runs: int) -> dict[str, float]:
    best = math.inf
    for _ in range(3):
        start = time.process_time()
        counts = [run(rate, number) for number in range(runs)]
        best = min(best, time.process_time() - start)

    requests, successes = (sum(own[0] for own in counts), sum(own[1] for own in counts))
    calls = np.sum([own[2] for own in counts], axis=0)
    return {
        "calls_per_s": calls.sum() / best,
        "success_rate": successes / requests,
        "payment.mean_calls": calls[DOWN] / requests,
    }


def main(workload: str) -> None:
    rate, runs = float(WORKLOADS[workload]["rate"]), int(WORKLOADS[workload]["runs"])
    measured = {"system_numba": measure(numba_runner(rate), rate, runs)}
    if workload == "system":
        # A smaller system, with shorter heaps and lists of workers, is to their advantage.
        measured |= {"system_simpy": measure(run_simpy, 100, 1), "system_ciw": measure(run_ciw, 25, 1)}
    print(json.dumps(measured, indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
