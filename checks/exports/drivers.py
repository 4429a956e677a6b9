"""Runs exported policies in the real libraries, on a virtual clock and with no socket."""

import contextlib
import io
import itertools
import json
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import botocore.awsrequest
import botocore.config
import botocore.exceptions
import botocore.session
import tenacity
import urllib3

HERE = Path(__file__).parent
Waits = list[float]
Reply = tuple[int, dict[str, str]]
Client = Callable[[Callable[[], Reply]], None]


class StatusError(Exception):
    def __init__(self, status: int, headers: dict[str, str]) -> None:
        self.response = SimpleNamespace(status_code=status, headers=headers)


class ClientError(Exception):
    """As HTTP clients wrap what the socket raises."""


def load(source: str) -> Any:
    module: dict[str, Any] = {}
    exec(source, module)  # noqa: S102
    return module["policy"]


def tenacity_client(source: str, wraps_errors: bool = False) -> Client:
    policy = load(source)
    assert isinstance(policy, tenacity.Retrying)

    def request(answer: Callable[[], Reply]) -> None:
        def call() -> None:
            try:
                status, headers = answer()
            except OSError as error:
                if wraps_errors:
                    raise ClientError from error
                raise
            if status != 200:
                raise StatusError(status, headers)

        with contextlib.suppress(StatusError, ClientError, TimeoutError, ConnectionError):
            policy(call)

    return request


def urllib3_client(source: str, method: str = "GET") -> Client:
    policy = load(source)
    assert isinstance(policy, urllib3.Retry)

    def request(answer: Callable[[], Reply]) -> None:
        def send(*_: object, **__: object) -> urllib3.HTTPResponse:
            status, headers = answer()
            return urllib3.HTTPResponse(status=status, headers=headers)

        pool = urllib3.HTTPConnectionPool("localhost")
        setattr(pool, "_make_request", send)  # noqa: B010
        with contextlib.suppress(urllib3.exceptions.MaxRetryError):
            pool.urlopen(method, "/", retries=policy)

    return request


def botocore_client(source: str) -> Client:
    os.environ.update(
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_EC2_METADATA_DISABLED="true",
    )
    session = botocore.session.Session()
    unsigned = botocore.config.Config(signature_version=botocore.UNSIGNED)
    config = load(source).merge(unsigned)

    def request(answer: Callable[[], Reply]) -> None:
        def send(**_: object) -> botocore.awsrequest.AWSResponse:
            status, headers = answer()
            body = urllib3.HTTPResponse(io.BytesIO(b"{}"), preload_content=False)
            return botocore.awsrequest.AWSResponse("", status, headers, body)

        # A new client has a full token bucket.
        client = session.create_client("sqs", "us-east-1", endpoint_url="http://localhost", config=config)
        client.meta.events.register("before-send", send)
        with contextlib.suppress(botocore.exceptions.ClientError):
            client.list_queues()

    return request


def waits_of(client: Client, responses: Iterator[str]) -> Waits:
    """The waits of one request, given responses as `replay` writes them."""
    clock = SimpleNamespace(now=0.0)
    starts: list[float] = []

    def sleep(seconds: float) -> None:
        assert seconds >= 0
        # A real sleep is never shorter than asked, not even by a rounding error.
        clock.now += seconds + 1e-12

    def answer() -> Reply:
        starts.append(clock.now)
        status, _, hint = next(responses).partition(":")
        if not status.isdigit():
            raise TimeoutError if status == "timeout" else ConnectionResetError
        return int(status), {"Retry-After": hint} if hint else {}

    with mock.patch.multiple("time", sleep=sleep, monotonic=lambda: clock.now):
        client(answer)
    return [later - earlier for earlier, later in itertools.pairwise(starts)]


def printed_waits(command: list[str], work: Path) -> list[list[Waits]]:
    lines = subprocess.check_output(command, cwd=work).splitlines()
    return [json.loads(line) for line in lines]


def p_retry_waits(sources: list[str], samples: int, work: Path, responses: str = "503") -> list[list[Waits]]:
    modules = [f"policy{index}.mjs" for index in range(len(sources))]
    for module, source in zip(modules, sources, strict=True):
        (work / module).write_text(source)
    shutil.copy(HERE / "drive_p_retry.mjs", work)
    command = ["node", "drive_p_retry.mjs", str(samples), responses, *modules]
    return printed_waits(command, work)


def backon_waits(sources: list[str], samples: int, work: Path) -> list[list[Waits]]:
    crate = work / "backon"
    (crate / "src").mkdir(parents=True, exist_ok=True)
    (crate / "Cargo.toml").write_text(
        '[package]\nname = "drive"\nedition = "2024"\n[workspace]\n[dependencies]\n'
        'backon = { version = "=1.7.1", default-features = false }\n'
    )
    modules = calls = ""
    for index, source in enumerate(sources):
        modules += f"pub mod m{index} {{\n{source}}}\n"
        seeded = f"|seed| m{index}::policy().with_jitter_seed(seed)"
        calls += f"print_waits({seeded}, {samples});\n"
    driver = (HERE / "drive_backon.rs").read_text()
    main = f"#![allow(dead_code)]\n{driver}{modules}fn main() {{\n{calls}}}\n"
    (crate / "src/main.rs").write_text(main)
    return printed_waits(["cargo", "run", "--quiet", "--target-dir", "built"], crate)
