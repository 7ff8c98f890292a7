"""Twenty visitors typing while four train, on loopback, against a Gradio handler that only echoes its text."""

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

import httpx2
import psutil

from benchmarks.harness import ROOT, Report, corpus_file
from tokenizer_lib.settings import PREFIX

TYPISTS, TRAINERS = 20, 4
SECONDS = 20
KEYS_PER_SECOND = 4
SENTENCE = "Hepatotoxicity was observed in 12.5% of the patients who were given acetaminophen for a week. "
TOKENIZERS = ["sample-manual-bpe", "openai-community/gpt2"]

_ECHO_APP = """
import sys, gradio as gr
async def echo(text):
    return text
with gr.Blocks(analytics_enabled=False) as blocks:
    for name, queue in (("queued", True), ("direct", False)):
        box = gr.Textbox(elem_id=name)
        box.input(echo, box, gr.HTML(), queue=queue, concurrency_limit=None)
blocks.launch(server_port=int(sys.argv[1]))
"""


class Visitor:
    """Sends what the page's script would send for an event."""

    def __init__(self, url: str, config: dict[str, Any]) -> None:
        self.http = httpx2.AsyncClient(
            base_url=url, headers={"X-Workbench-Visitor": secrets.token_hex(16)}, timeout=300, trust_env=False
        )
        self._session = secrets.token_hex(6)
        self._props = {component["id"]: component["props"] for component in config["components"]}
        self._events: list[dict[str, Any]] = config["dependencies"]

    def event(self, elem_id: str, name: str) -> dict[str, Any]:
        (target,) = (number for number, props in self._props.items() if props.get("elem_id") == elem_id)
        return next(event for event in self._events if [target, name] in event["targets"])

    async def fire(self, event: dict[str, Any], values: dict[str, Any]) -> list[Any]:
        """Inputs keep their first value, unless ``values`` names them."""
        inputs = (self._props[number] for number in event["inputs"])
        data = [values.get(props.get("elem_id"), props.get("value")) for props in inputs]
        body = {"data": data, "fn_index": event["id"], "session_hash": self._session}
        route = "gradio_api/queue/join" if event["queue"] else "gradio_api/run/predict"
        answer = (await self.http.post(route, json=body)).raise_for_status().json()
        outputs: list[Any] = (await self._outcome() if event["queue"] else answer)["data"]
        if 'role=\\"alert\\"' in json.dumps(outputs):
            raise RuntimeError(f"The page showed an error: {outputs}")
        return outputs

    async def _outcome(self) -> Any:
        async with self.http.stream("GET", "gradio_api/queue/data", params={"session_hash": self._session}) as stream:
            async for line in stream.aiter_lines():
                if line.startswith("data:") and (message := json.loads(line[5:]))["msg"] == "process_completed":
                    return message["output"]
        raise RuntimeError("The page ended an event without an answer.")


async def type_away(visitor: Visitor, event: dict[str, Any], box: str, seed: int, seconds: float) -> list[float]:
    """Like the page, it waits for one answer before it sends the next key."""
    chance, delays = random.Random(seed), list[float]()
    end = time.perf_counter() + seconds
    await asyncio.sleep(chance.random() / KEYS_PER_SECOND)
    while (start := time.perf_counter()) < end:
        text = (SENTENCE * 3)[: 40 + len(delays)]
        await visitor.fire(event, {box: text, "compare-tokenizers": TOKENIZERS})
        delays.append(time.perf_counter() - start)
        await asyncio.sleep(max(0, chance.uniform(0.5, 1.5) / KEYS_PER_SECOND - delays[-1]))
    return delays


async def typing_delay(url: str, box: str, event_name: str) -> float:
    """The 95th percentile, after a short round that loads what is needed."""
    config = httpx2.get(url + "config", trust_env=False).json()
    visitors = [Visitor(url, config) for _ in range(TYPISTS)]
    event = visitors[0].event(box, event_name)
    for seconds in (3, SECONDS):
        rounds = await asyncio.gather(*(type_away(one, event, box, n, seconds) for n, one in enumerate(visitors)))
    return statistics.quantiles([delay for delays in rounds for delay in delays], n=20)[-1]


async def bring_corpus(url: str, content: bytes) -> tuple[Visitor, str]:
    visitor = Visitor(url, httpx2.get(url + "config", trust_env=False).json())
    announcement = {"files": 1, "bytes": len(content), "first": "corpus.txt", "command": "train"}
    batch = (await visitor.http.post("upload", json=announcement)).json()
    await visitor.http.put(f"upload/{batch['id']}?name=corpus.txt", content=content)
    outputs = await visitor.fire(visitor.event("train-corpus-upload", "upload"), {"train-corpus-upload": batch})
    return visitor, outputs[0]["value"]


async def keep_training(visitor: Visitor, corpus: str, stop: asyncio.Event) -> int:
    """The kinds take turns, so that no run can use the counts of the one before."""
    runs = 0
    while not stop.is_set():
        values = {"train-corpus": corpus, "train-kind": ("bpe", "unigram")[runs % 2]}
        await visitor.fire(visitor.event("train-button", "click"), values)
        runs += 1
    return runs


async def load_page(url: str) -> tuple[float, float, int]:
    content = corpus_file("pydoc.txt").read_bytes()
    trainers = [await bring_corpus(url, content) for _ in range(TRAINERS)]
    first, corpus = trainers[0]
    await first.fire(first.event("train-button", "click"), {"train-corpus": corpus})
    await asyncio.sleep(15)  # the workers finish warming up
    quiet = await typing_delay(url, "compare-text", "change")
    stop = asyncio.Event()
    training = asyncio.gather(*(keep_training(*trainer, stop) for trainer in trainers))
    busy = await typing_delay(url, "compare-text", "change")
    stop.set()
    return quiet, busy, sum(await training)


@contextmanager
def serving(arguments: list[str], environment: dict[str, str], log: Path) -> Iterator[tuple[str, Any]]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with log.open("w") as output:
        command = [sys.executable, "-u", *arguments, str(port)]
        process = psutil.Popen(command, cwd=ROOT, env=os.environ | environment, stdout=output, stderr=output)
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
    report = Report(f"{TYPISTS} visitors typing {KEYS_PER_SECOND} keys a second, {TRAINERS} training")
    with tempfile.TemporaryDirectory() as scratch:
        folder, log = Path(scratch, "work"), Path(scratch, "server.log")
        (temporary := Path(scratch, "temporary")).mkdir()
        with serving(["-c", _ECHO_APP], {}, log) as (url, _):
            queued, direct = (asyncio.run(typing_delay(url, box, "input")) for box in ("queued", "direct"))
        environment = {PREFIX + "HOSTED": "1", PREFIX + "WORK_FOLDER": str(folder), "TMPDIR": str(temporary)}
        with serving(["-m", "tokenizer_lib", "serve", "--no-browser", "--port"], environment, log) as (url, process):
            quiet, busy, runs = asyncio.run(load_page(url))
            workers = process.children(recursive=True)
        alive = psutil.wait_procs(workers, timeout=5)[1]
        # Visitors' own work stays for its stated time; nothing else may.
        leftovers = [*folder.glob("workers*"), *folder.glob("visitors/*/scratch/*"), *folder.rglob(".draft*")]
        leftovers += [path for path in temporary.rglob("*") if path.is_file()]
        errors = log.read_text().count("Traceback")

    def against(delay: float, other: float) -> str:
        return f"{delay * 1000:.1f} ms against {other * 1000:.1f} ms"

    report.at_most("95th-percentile delay, training / not", busy / quiet, 3, against(busy, quiet))
    report.at_most("The same, not training / echo as Gradio runs it", quiet / queued, 3, against(quiet, queued))
    report.at_most("The same, not training / echo without Gradio's queue", quiet / direct, 3, against(quiet, direct))
    report.figure("Training runs on 11 MB meanwhile", str(runs))
    report.at_most("Errors", errors, 0)
    report.at_most("Processes left behind", len(alive), 0)
    report.at_most("Files left behind", len(leftovers), 0)
    report.finish()


if __name__ == "__main__":
    main()
