"""Real servers on loopback: a small one with a bounded pool of workers, and nginx in front of it."""

import asyncio
import multiprocessing
import random
import resource
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

NGINX = """
daemon off; master_process off; pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    limit_req_zone $server_port zone=all:1m rate=20r/s;
    limit_req_status 429;
    server {{
        listen 127.0.0.1:{port};
        location / {{ limit_req zone=all burst=5 nodelay; proxy_pass http://127.0.0.1:{behind}; }}
    }}
}}
"""


@dataclass(frozen=True)
class Service:
    """Times are seconds from its start."""

    latency: float
    workers: int = 1000
    failure_rate: float = 0.0
    outages: tuple[tuple[float, float], ...] = ()


def random_outages(share: float, length: float, until: float) -> tuple[tuple[float, float], ...]:
    rng = random.Random(1)
    outages, now = [], 0.0
    while now < until:
        start = now + rng.expovariate(share / (1 - share) / length)
        now = start + rng.expovariate(1 / length)
        outages.append((start, now))
    return tuple(outages)


def serve(service: Service, listener: socket.socket) -> None:
    # In a collapse, thousands of calls wait.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    rng, started = random.Random(2), time.monotonic()
    pool = asyncio.Semaphore(service.workers)

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await reader.readuntil(b"\r\n\r\n")
        # As most servers do, it works on a call whose client has gone.
        async with pool:
            now = time.monotonic() - started
            fails = any(start <= now < end for start, end in service.outages) or rng.random() < service.failure_rate
            await asyncio.sleep(service.latency)
        writer.write(b"HTTP/1.0 %s\r\nContent-Length: 0\r\n\r\n" % (b"503 Unavailable" if fails else b"200 OK"))
        writer.close()

    async def listen() -> None:
        await (await asyncio.start_server(answer, sock=listener, backlog=1024)).serve_forever()

    asyncio.run(listen())


@contextmanager
def pool_server(service: Service) -> Iterator[int]:
    """Gives its port."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = multiprocessing.Process(target=serve, args=(service, listener))
        process.start()
        try:
            yield listener.getsockname()[1]
        finally:
            process.kill()


@contextmanager
def limited_server(service: Service, folder: Path) -> Iterator[int]:
    """The same behind `limit_req rate=20r/s burst=5 nodelay`."""
    with pool_server(service) as behind:
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        (folder / "nginx.conf").write_text(NGINX.format(port=port, behind=behind))
        nginx = subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "errors.log"])
        try:
            # It writes this once it listens.
            while not (folder / "nginx.pid").exists():
                assert nginx.poll() is None, (folder / "errors.log").read_text()
                time.sleep(0.05)
            yield port
        finally:
            nginx.kill()
