"""What the benchmarks share: timing, the peak memory of a child process, and the table of ratios against targets."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from tokenizer_lib import settings

ROOT = Path(__file__).parents[1]
SHARED_DATA = ROOT.parent / "shared" / "data"


def corpus_file(name: str) -> Path:
    """One of the large corpora, such as "all.txt", from the folder that ``BENCH_CORPORA`` names."""
    path = Path(os.environ.get("BENCH_CORPORA") or settings.current().cache_folder / "corpora") / name
    if not path.exists():
        sys.exit(f"{path} is missing. Run `make corpora`, or set BENCH_CORPORA to a folder that has it.")
    return path


def published_tokenizer(name: str) -> Path:
    """A file that ``../shared/get-tokenizers`` takes out of a published package, such as "llama2.model"."""
    script, folder = SHARED_DATA.parent / "get-tokenizers", ROOT / "build" / "real-tokenizers"
    if not (folder / name).exists() and subprocess.run([sys.executable, script, folder]).returncode:
        sys.exit(f"{folder / name} is missing, and {script} could not get it.")
    return folder / name


def best_seconds(*works: Callable[[], object], rounds: int = 5) -> list[float]:
    """The best time of each. They take turns, so that a slow spell of the machine hits all alike."""
    best = [float("inf")] * len(works)
    for _ in range(rounds):
        for place, work in enumerate(works):
            start = time.perf_counter()
            work()
            best[place] = min(best[place], time.perf_counter() - start)
    return best


class Finished(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str

    @property
    def json(self) -> Any:
        """What the process printed on its last line."""
        return json.loads(self.output.splitlines()[-1])


def run_python(*arguments: object, timeout: float = 900, python: Path | None = None, folder: Path = ROOT) -> Finished:
    """Run a fresh interpreter. Its peak is the most resident memory that it and its children held at once."""
    start = time.perf_counter()
    child = psutil.Popen(
        [python or sys.executable, *map(str, arguments)], cwd=folder, stdout=subprocess.PIPE, text=True
    )
    peak = 0
    while True:
        try:
            output, _ = child.communicate(timeout=0.02)
            break
        except subprocess.TimeoutExpired:
            peak = max(peak, _resident_bytes(child))
            if time.perf_counter() - start > timeout:
                child.kill()
    if child.returncode:
        raise RuntimeError(f"python {' '.join(map(str, arguments))} ended with status {child.returncode}")
    return Finished(time.perf_counter() - start, peak, output)


def as_installed() -> None:
    """Compile a checkout's modules and kernels, as pip does when it installs a package."""
    run_python("-m", "compileall", "-q", "tokenizer_lib")
    run_python("-m", "tokenizer_lib.kernels.every_kernel")


def _resident_bytes(process: Any) -> int:
    try:
        now = sum(member.memory_info().rss for member in [process, *process.children(recursive=True)])
        # Linux keeps the true peak of one process, which sampling can miss.
        status = Path(f"/proc/{process.pid}/status")
        lines = status.read_text().splitlines() if status.exists() else []
    except (psutil.Error, OSError):
        return 0
    return int(max([now, *(int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM"))]))


@dataclass
class Report:
    """Prints each figure as it arrives. ``finish`` exits 1 if a target was missed."""

    title: str
    missed: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        print(
            f"\n## {self.title} ({settings.current().cores} cores)\n\n| What | Measured | Target | |\n|---|---|---|---|"
        )

    def figure(self, what: str, measured: str) -> None:
        self._row([what, measured, "", ""])

    def at_most(self, what: str, value: float, target: float, detail: str = "") -> None:
        self.holds(what, value <= target, _number(value, detail), f"at most {target:,}")

    def at_least(self, what: str, value: float, target: float, detail: str = "") -> None:
        self.holds(what, value >= target, _number(value, detail), f"at least {target:,}")

    def holds(self, what: str, met: bool, measured: str, target: str) -> None:
        self._row([what, measured, target, "met" if met else "MISSED"])
        if not met:
            self.missed.append(what)

    def finish(self) -> None:
        sys.exit(1 if self.missed else 0)

    def _row(self, cells: Sequence[str]) -> None:
        print("| " + " | ".join(cells) + " |", flush=True)


def _number(value: float, detail: str) -> str:
    shown = f"{value:,}" if isinstance(value, int) else f"{value:,.3f}" if value < 2 else f"{value:,.1f}"
    return f"{shown} ({detail})" if detail else shown
