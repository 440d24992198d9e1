"""`draftcal serve` under load: bots that ask again as soon as their pod has picked, while releases are swapped.

python -m benchmarks.serve HOME SET
"""

import argparse
import asyncio
import gc
import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from itertools import cycle
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode, urlsplit

import numpy as np

from pipeline.atomic import swap_link
from pipeline.home import Home, folder_name
from pipeline.ratings_file import RatedSet, write_ratings
from pipeline.release.ledger import MANIFEST
from pipeline.release.runs import RATINGS, published_pods
from tests.servers import Session, gap_to_target, serving

SWAP_SECONDS = 3


@dataclass
class Client:
    """One kept-alive connection. An HTTP library would cost more than the server that it measures."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    @classmethod
    async def to(cls, address: str) -> Self:
        parts = urlsplit(address)
        return cls(*await asyncio.open_connection(parts.hostname, parts.port))

    async def ask(self, method: str, path: str, body: bytes = b"") -> Any:
        """Any status but 200 ends the benchmark."""
        head = f"{method} {path} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {len(body)}\r\n\r\n"
        self.writer.write(head.encode() + body)
        head = (await self.reader.readuntil(b"\r\n\r\n")).decode().lower()
        reply = await self.reader.readexactly(int(head.partition("content-length:")[2].split()[0]))
        if head.split()[1] != "200":
            raise RuntimeError(f"{path} failed: {head.splitlines()[0]} {reply.decode()}")
        return json.loads(reply)

    def close(self) -> None:
        self.writer.close()


@dataclass
class Load:
    address: str
    set_code: str
    milliseconds: list[float] = field(default_factory=list)
    swaps: int = 0

    async def pick(self, client: Client, request: dict[str, Any]) -> list[float]:
        path = f"/draft?{urlencode({'model_type': self.set_code})}"
        body = json.dumps(request).encode()
        started = time.perf_counter()
        reply = await client.ask("POST", path, body)
        self.milliseconds.append(1000 * (time.perf_counter() - started))
        return reply["scores"]

    async def one_by_one(self, session: Session) -> None:
        with closing(await Client.to(self.address)) as client:
            while not session.is_over:
                session.take([await self.pick(client, request) for request in session.requests()])

    async def table(self, sessions: Iterator[Session], seats: int) -> None:
        with ExitStack() as stack:
            clients = [stack.enter_context(closing(await Client.to(self.address))) for _ in range(seats)]
            for session in sessions:
                while not session.is_over:
                    session.take(await asyncio.gather(*map(self.pick, clients, session.requests())))

    async def keep_swapping(self, home: Home, releases: list[Path]) -> None:
        """A swap counts once the server says that it serves the new run."""
        with closing(await Client.to(self.address)) as client:
            for release in cycle(reversed(releases)):
                await asyncio.sleep(SWAP_SECONDS)
                swap_link(home.current, release)
                while (await client.ask("GET", "/health"))["sets"][self.set_code] != release.name:
                    await asyncio.sleep(0.1)
                self.swaps += 1

    async def crowd(self, sessions: list[Session], bots: int, home: Home, releases: list[Path]) -> None:
        waiting = iter(sessions)
        seats = sessions[0].shape.pod_size
        async with asyncio.TaskGroup() as tasks:
            swapping = tasks.create_task(self.keep_swapping(home, releases))
            await asyncio.gather(*(self.table(waiting, seats) for _ in range(max(bots // seats, 1))))
            swapping.cancel()

    def row(self, label: str) -> str:
        times = " | ".join(f"{each:.1f}" for each in np.percentile(self.milliseconds, [50, 99, 100]))
        return f"| {label} | {len(self.milliseconds):,} | {times} | {self.swaps} |"


def two_releases(source: Home, rated: RatedSet, home: Home) -> list[Path]:
    """The set's ratings twice over, each with its release's name as its run id. The first is current."""
    manifest = json.loads((source.current / MANIFEST).read_bytes())
    releases = []
    for name in ("first", "second"):
        releases.append(release := home.releases / name)
        folder = release / folder_name(rated.set_code)
        folder.mkdir(parents=True)
        write_ratings(folder / RATINGS, replace(rated, run_id=name))
        (release / MANIFEST).write_text(json.dumps(manifest | {"live_runs": {rated.set_code: name}}))
    swap_link(home.current, releases[0])
    return releases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="a home in which the set is calibrated; it is only read")
    parser.add_argument("set_code", type=str.upper)
    parser.add_argument("--bots", type=int, default=64, help="requests in flight")
    parser.add_argument("--pods", type=int, default=64, help="whole drafts to carry")
    parser.add_argument("--seconds", type=float, default=300, help="give up after this long")
    options = parser.parse_args()
    source = Home(options.home)
    rated, boosters = published_pods(source, options.set_code)
    named = tuple(replace(card, oracle_id=card.oracle_id or card.name.lower()) for card in rated.cards)
    rated = replace(rated, cards=named)  # Draftmancer has an id for every card, though a card file may not
    lone, *sessions = (Session(rated.cards, boosters, seed) for seed in range(options.pods + 1))
    gc.freeze()  # a pause of this process would count against the server
    with tempfile.TemporaryDirectory() as scratch:
        home = Home(Path(scratch))
        releases = two_releases(source, rated, home)
        started = time.perf_counter()
        with serving(home, home.root / "log") as address:
            start_up = time.perf_counter() - started
            quiet = Load(address, rated.set_code)
            busy = Load(address, rated.set_code)
            asyncio.run(asyncio.wait_for(quiet.one_by_one(lone), options.seconds))
            started = time.perf_counter()
            asyncio.run(asyncio.wait_for(busy.crowd(sessions, options.bots, home, releases), options.seconds))
            rate = len(busy.milliseconds) / (time.perf_counter() - started)
    print("| Load | Requests | Median ms | 99th percentile ms | Slowest ms | Releases swapped |")
    print("|---|---:|---:|---:|---:|---:|", quiet.row("1 bot"), busy.row(f"{options.bots} bots"), sep="\n")
    picks, noise_ratio = gap_to_target(source, rated, sessions)
    print(
        f"\nNo request failed. The port opened after {start_up:.1f} s, and the first request took "
        f"{quiet.milliseconds[0]:.1f} ms. Under load it gave {rate:,.0f} picks a second.\n"
        f"The {len(sessions)} pods' APN is {picks:.2f} picks from the target: {noise_ratio:.2f} times their noise."
    )


if __name__ == "__main__":
    main()
