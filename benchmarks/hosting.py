"""Fifty visitors typing while two train, against five alone and against a Gradio echo; and memory over many visits."""

import asyncio
import json
import os
import random
import secrets
import socket
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil

from benchmarks.harness import ROOT, Report, corpus_file
from tokenizer_lib.settings import MB, PREFIX

FEW, MANY, TRAINERS = 5, 50, 2
VISITS = 3_000
MOST_MEGABYTES = 600
SECONDS = 20
KEYS_PER_SECOND = 4
SENTENCE = "Hepatotoxicity was observed in 12.5% of the patients who were given acetaminophen for a week. "
TOKENIZERS = ["sample-manual-bpe", "openai-community/gpt2"]

_ECHO_APP = """
import sys, gradio as gr
async def echo(text):
    return text
with gr.Blocks(analytics_enabled=False) as blocks:
    box = gr.Textbox(elem_id="compare-text")
    box.change(echo, box, gr.HTML(), queue=False, concurrency_limit=None)
blocks.launch(server_port=int(sys.argv[1]))
"""


class Connection:
    """Bare HTTP on one socket. A full client would take more of the two cores than the server does."""

    def __init__(self, url: str) -> None:
        self._port, self._key = urlsplit(url).port, secrets.token_hex(16)
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def ask(self, method: str, path: str, body: object = b"") -> bytes:
        if self._streams is None or self._streams[0].at_eof():
            self._streams = await asyncio.open_connection("127.0.0.1", self._port)
        reader, writer = self._streams
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        head = f"{method} /{path} HTTP/1.1\r\nHost: 127.0.0.1\r\nX-Workbench-Visitor: {self._key}\r\n"
        writer.write(
            f"{head}Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n".encode() + content
        )
        answer_head = (await reader.readuntil(b"\r\n\r\n")).lower()
        answer = await reader.readexactly(int(answer_head.partition(b"content-length:")[2].split()[0]))
        if not answer_head.startswith(b"http/1.1 200") or (path and b'role=\\"alert\\"' in answer):
            raise RuntimeError(f"The page showed an error: {answer[:500]!r}")
        return answer

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()


class Visitor(Connection):
    """Sends what the page's scripts would send."""

    async def fire(self, event: str, values: dict[str, Any], **details: str) -> None:
        """The event's other inputs keep their first value."""
        await self.ask("POST", f"events/{event}", {"values": values, **details})

    async def type(self, text: str, *, echo: bool = False) -> None:
        if echo:
            await self.ask("POST", "gradio_api/run/predict", {"data": [text], "fn_index": 0, "session_hash": self._key})
        else:
            await self.fire("compare-splits", {"compare-tokenizers": TOKENIZERS, "compare-text": text})

    async def upload(self, content: bytes) -> str:
        upload = {"id": secrets.token_hex(16), "files": 1, "bytes": len(content), "first": "a.txt", "command": "train"}
        await self.ask("POST", "upload", upload)
        await self.ask("PUT", f"upload/{upload['id']}?name=a.txt", content)
        return str(upload["id"])

    async def train(self, corpus: str, kind: str) -> None:
        await self.fire("train", {"train-corpus": corpus, "train-kind": kind}, run=(run := secrets.token_hex(16)))
        while (news := json.loads(await self.ask("GET", f"runs/{run}")))["state"] == "running":
            pass
        if not news["is_result"]:
            raise RuntimeError(f"A training gave no result: {news}")


async def type_away(visitor: Visitor, seed: int, seconds: float, *, echo: bool) -> list[float]:
    """Like the page, it waits for one answer before it sends the next key. No two send the same text."""
    chance, delays = random.Random(seed), list[float]()
    end = time.perf_counter() + seconds
    await asyncio.sleep(chance.random() / KEYS_PER_SECOND)
    while (start := time.perf_counter()) < end:
        await visitor.type(f"{seed} {(SENTENCE * 3)[: 40 + len(delays)]}", echo=echo)
        delays.append(time.perf_counter() - start)
        await asyncio.sleep(max(0, chance.uniform(0.5, 1.5) / KEYS_PER_SECOND - delays[-1]))
    return delays


async def typing_delay(url: str, typists: int, *, echo: bool = False) -> float:
    """The 95th percentile, after a short round that loads what is needed."""
    visitors = [Visitor(url) for _ in range(typists)]
    for seconds in (3, SECONDS):
        rounds = await asyncio.gather(*(type_away(one, n, seconds, echo=echo) for n, one in enumerate(visitors)))
    return statistics.quantiles([delay for delays in rounds for delay in delays], n=20)[-1]


async def keep_training(visitor: Visitor, corpus: str, stop: asyncio.Event) -> int:
    """The kinds take turns, so that no run can use the counts of the one before."""
    runs = 0
    while not stop.is_set():
        await visitor.train(corpus, ("bpe", "unigram")[runs % 2])
        runs += 1
    return runs


async def load_page(url: str) -> tuple[float, float, int]:
    content = corpus_file("pydoc.txt").read_bytes()
    trainers = [Visitor(url) for _ in range(TRAINERS)]
    corpora = [await trainer.upload(content) for trainer in trainers]
    await trainers[0].train(corpora[0], "bpe")
    await asyncio.sleep(15)  # the workers finish warming up
    quiet = await typing_delay(url, FEW)
    stop = asyncio.Event()
    training = asyncio.gather(*map(keep_training, trainers, corpora, [stop] * TRAINERS))
    busy = await typing_delay(url, MANY)
    stop.set()
    return quiet, busy, sum(await training)


async def megabytes_over_visits(url: str, server: Any) -> list[int]:
    """After each third of the visits. One opens the page as a new visitor, chooses a corpus, and has a text split."""
    sizes = []
    for number in range(1, VISITS + 1):
        visitor = Visitor(url)
        await visitor.ask("GET", "")
        await visitor.fire("train-corpus", {"train-corpus": "manual"}, run=secrets.token_hex(16))
        await visitor.type(SENTENCE)
        visitor.close()
        if number % (VISITS // 3) == 0:
            sizes.append(server.memory_info().rss // MB)
    return sizes


@contextmanager
def serving(
    arguments: list[str], environment: dict[str, str], log: Path, folder: Path = ROOT
) -> Iterator[tuple[str, Any]]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with log.open("w") as output:
        command = [sys.executable, "-u", *arguments, str(port)]
        process = psutil.Popen(command, cwd=folder, env=os.environ | environment, stdout=output, stderr=output)
    try:
        while "Running on" not in log.read_text():
            if process.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/", process
    finally:
        process.terminate()
        process.wait(30)


def main() -> None:
    report = Report(f"Visitors typing {KEYS_PER_SECOND} keys a second")
    with tempfile.TemporaryDirectory() as scratch:
        folder, log = Path(scratch, "work"), Path(scratch, "server.log")
        (temporary := Path(scratch, "temporary")).mkdir()
        with serving(["-c", _ECHO_APP], {}, log) as (url, _):
            echo = asyncio.run(typing_delay(url, FEW, echo=True))
        environment = {PREFIX + "HOSTED": "1", PREFIX + "WORK_FOLDER": str(folder), "TMPDIR": str(temporary)}
        with serving(["-m", "tokenizer_lib", "serve", "--no-browser", "--port"], environment, log) as (url, process):
            quiet, busy, runs = asyncio.run(load_page(url))
            sizes = asyncio.run(megabytes_over_visits(url, process))
            workers = process.children(recursive=True)
        alive = psutil.wait_procs(workers, timeout=5)[1]
        # Visitors' own work stays for its stated time; nothing else may.
        leftovers = [*folder.glob("workers*"), *folder.glob("visitors/*/scratch/*"), *folder.rglob(".draft*")]
        leftovers += [path for path in temporary.rglob("*") if path.is_file()]
        errors = log.read_text().count("Traceback")

    def against(delay: float, other: float) -> str:
        return f"{delay * 1000:.1f} ms against {other * 1000:.1f} ms"

    crowd = f"95th-percentile delay, {MANY} typing and {TRAINERS} training / {FEW} alone"
    report.at_most(crowd, busy / quiet, 3, against(busy, quiet))
    report.at_most(f"The same, {FEW} alone / Gradio's echo without its queue", quiet / echo, 3, against(quiet, echo))
    report.at_most(f"The server's megabytes after {VISITS:,} visits", sizes[-1], MOST_MEGABYTES, f"by thirds: {sizes}")
    report.figure("Training runs on 11 MB meanwhile", str(runs))
    report.at_most("Errors", errors, 0)
    report.at_most("Processes left behind", len(alive), 0)
    report.at_most("Files left behind", len(leftovers), 0)
    report.finish()


if __name__ == "__main__":
    main()
