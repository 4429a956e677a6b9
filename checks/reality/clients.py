"""Clients that run an exported tenacity policy, and log every call."""

import http.client
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any


class StatusError(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


class Clients:
    def __init__(self, port: int, exported: str, timeout: float = 30.0) -> None:
        names: dict[str, Any] = {}
        exec(exported, names)  # noqa: S102 - running the export is the point
        self.policy = names["policy"]
        self.port, self.timeout = port, timeout
        self.calls: list[str] = []
        # When each request began, and whether it succeeded.
        self.requests: list[tuple[float, bool]] = []

    def call(self, attempts: list[int]) -> None:
        sent, status = time.time(), 0
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=self.timeout)
        try:
            connection.request("GET", "/")
            status = connection.getresponse().status
        finally:
            connection.close()
            attempts.append(status)
            self.calls.append(f"{sent:.4f},{status},{time.time() - sent:.4f},{len(attempts)}\n")
        if status != 200:
            raise StatusError(status)

    def request(self) -> None:
        began = time.monotonic()
        try:
            self.policy(self.call, [])
        except (StatusError, OSError):
            self.requests.append((began, False))
        else:
            self.requests.append((began, True))

    def at_random(self, rate: float, duration: float, seed: int) -> None:
        """A Poisson load. Returns once every request has ended."""
        rng, threads = random.Random(seed), []
        started, due = time.monotonic(), 0.0
        while (due := due + rng.expovariate(rate)) < duration:
            time.sleep(max(0.0, started + due - time.monotonic()))
            threads.append(threading.Thread(target=self.request))
            threads[-1].start()
        for thread in threads:
            thread.join()

    def as_a_batch(self, requests: int, concurrency: int) -> float:
        """Returns the seconds that it took."""
        started = time.monotonic()
        with ThreadPoolExecutor(concurrency) as workers:
            list(workers.map(lambda _: self.request(), range(requests)))
        return time.monotonic() - started

    def failures(self) -> list[bool]:
        """For each request, in the order in which they began."""
        return [not succeeded for _, succeeded in sorted(self.requests)]

    def write_log(self, path: Path) -> None:
        path.write_text("timestamp,status,latency_s,attempt\n" + "".join(self.calls))
