"""Log, fit, recommend, and run for real. Prints predicted beside measured, and exits 1 if they differ.

They agree if they are within a factor of 1.5, after three standard errors of the measurement.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from clients import Clients
from servers import Service, limited_server, pool_server, random_outages

FACTOR = 1.5
LOGGED, MEASURED = 150.0, 240.0
QUICK = Service(latency=0.05)


@dataclass(frozen=True)
class Figure:
    experiment: str
    name: str
    predicted: float
    measured: float
    error: float = 0.0
    form: str = ".2%"

    def agrees(self) -> bool:
        low, high = self.measured - 3 * self.error, self.measured + 3 * self.error
        return low <= self.predicted * FACTOR and self.predicted / FACTOR <= high

    def row(self) -> str:
        error = f" ± {self.error:{self.form}}" if self.error else ""
        measured = f"{self.measured:{self.form}}{error}" + ("" if self.agrees() else " MISSED")
        return f"| {self.experiment} | {self.name} | {self.predicted:{self.form}} | {measured} |"


@dataclass(frozen=True)
class Lab:
    binary: Path
    folder: Path

    def run(self, *words: str | Path) -> str:
        done = subprocess.run([self.binary, *words], capture_output=True, text=True, check=False)
        assert done.returncode in (0, 1), done.stderr
        return done.stdout

    def ask(self, *words: str | Path) -> Any:
        return json.loads(self.run(*words, "--format=json"))

    def clients(self, port: int, policy: list[str], timeout: float = 30.0) -> Clients:
        return Clients(port, self.run("export", "tenacity", *policy), timeout)

    def fit(self, port: int, rate: float) -> tuple[Path, Any]:
        """The scenario and the summary, from a log of single attempts."""
        clients = self.clients(port, ["--attempts=1"])
        clients.at_random(rate, LOGGED, seed=1)
        log, scenario = self.folder / "log.csv", self.folder / "service.toml"
        clients.write_log(log)
        scenario.write_text(self.run("fit", log, "--format=toml"))
        return scenario, self.ask("fit", log)["summary"]

    def try_advice(self, experiment: str, port: int, rate: float, scenario: Path, target: str) -> Figure:
        found = self.ask("recommend", scenario, f"--target={target}", "--deadline=10")
        policy = found["summary"]["policy"]
        clients = self.clients(port, [f"--{key}={value}" for key, value in policy.items() if value is not None])
        clients.at_random(rate, MEASURED, seed=2)

        name = f"failures with {policy['attempts']} attempts, for {target}: `{found['summary']['verdict']}`"
        return Figure(experiment, name, 1 - found["rows"][0]["success_rate"], *share(clients.failures()))


def share(happened: list[bool]) -> tuple[float, float]:
    """With its standard error across ten parts, as failures come in bunches."""
    size = len(happened) // 10
    parts = [statistics.mean(happened[start : start + size]) for start in range(0, 10 * size, size)]
    return statistics.mean(happened), max(statistics.stdev(parts) / 10**0.5, 1 / len(happened))


def rate_limit(rate: float, target: str, lab: Lab) -> list[Figure]:
    experiment = f"nginx, {rate:g} requests a second"
    with limited_server(QUICK, lab.folder) as port:
        scenario, fitted = lab.fit(port, rate)
        return [
            Figure(experiment, "the limit, fitted and as set", fitted["rate_limit_per_s"], 20, form=".4g"),
            Figure(experiment, "the burst, fitted and as set", fitted["rate_burst"], 6, form=".3g"),
            lab.try_advice(experiment, port, rate, scenario, target),
        ]


def outages(lab: Lab) -> list[Figure]:
    service = Service(latency=0.05, failure_rate=0.02, outages=random_outages(0.1, 0.3, until=1000))
    with pool_server(service) as port:
        scenario, _ = lab.fit(port, 30)
        return [lab.try_advice("outages of 0.3 s, 10% of the time", port, 30, scenario, "95%")]


def batch(lab: Lab) -> list[Figure]:
    policy = ["--attempts=4", "--base-delay=0.1", "--jitter=full"]
    with limited_server(QUICK, lab.folder) as port:
        scenario, _ = lab.fit(port, 19)
        row = lab.ask("batch", scenario, "--requests=3000", "--concurrency=4", *policy)["rows"][0]
        clients = lab.clients(port, policy)
        took = clients.as_a_batch(3000, concurrency=4)

    experiment = "nginx, a batch of 3,000 on 4 workers"
    return [
        Figure(experiment, "seconds to finish", row["finish_s"], took, form=".1f"),
        Figure(experiment, "calls", row["total_calls"], len(clients.calls), form=",.0f"),
        Figure(experiment, "requests lost", 1 - row["success_rate"], *share(clients.failures())),
    ]


def pool(workers: int, lab: Lab) -> list[Figure]:
    policy = ["--attempts=3", "--base-delay=0.5", "--jitter=full", "--timeout=1"]
    fleet = ["--rate=20", "--latency=0.5", "--duration=120", "--incident-at=20", "--incident-length=20"]
    row = lab.ask("capacity", f"--workers={workers}", *fleet, *policy)["rows"][0]
    with pool_server(Service(latency=0.5, workers=workers, outages=((20, 40),))) as port:
        clients = lab.clients(port, policy, timeout=1)
        clients.at_random(20, 120, seed=3)

    failures = clients.failures()
    has_collapsed = statistics.mean(failures[-len(failures) // 8 :]) > 0.5
    experiment = f"a pool of {workers}, after a 20 s outage"
    return [
        Figure(experiment, "collapse", row["collapse_rate"], has_collapsed, form=".0%"),
        Figure(experiment, "failures", 1 - row["success_rate"], statistics.mean(failures)),
        Figure(experiment, "calls a request", row["mean_calls"], len(clients.calls) / len(failures), form=".2f"),
    ]


def conduct(binary: Path, experiment: Callable[[Lab], list[Figure]]) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        return experiment(Lab(binary, Path(folder)))


def main(binary: str) -> None:
    limits = [partial(rate_limit, 17, "97%"), partial(rate_limit, 19, "93%")]
    experiments = [*limits, outages, batch, partial(pool, 16), partial(pool, 40)]
    # They mostly wait, so all run side by side.
    with ProcessPoolExecutor(len(experiments)) as processes:
        results = processes.map(partial(conduct, Path(binary).resolve()), experiments)
        figures = [figure for own in results for figure in own]

    print("| experiment | figure | predicted | measured |\n" + "| --- " * 4 + "|")
    print(*(figure.row() for figure in figures), sep="\n")
    sys.exit(not all(figure.agrees() for figure in figures))


if __name__ == "__main__":
    main(sys.argv[1])
