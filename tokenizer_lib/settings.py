"""Limits and folders, read from the environment in one place, and the defaults that several layers share.

A field such as ``upload_bytes`` is set by ``TOKENIZER_WORKBENCH_UPLOAD_BYTES``.
"""

import functools
import os
import tempfile
from dataclasses import dataclass, fields, replace
from pathlib import Path

from platformdirs import user_cache_path

from tokenizer_lib.errors import WorkbenchError

PREFIX = "TOKENIZER_WORKBENCH_"
MB = 1_000_000
GB = 1_000 * MB

DEFAULT_HOLDOUT = 0.05
DEFAULT_CONTEXT_LENGTH = 512
DEFAULT_EMBEDDING_WIDTH = 768

_PACKAGE = Path(__file__).parent


@dataclass(frozen=True)
class Limits:
    """What a hosted page allows. The command line and the library have no limits."""

    upload_bytes: int = 200 * MB
    unpacked_bytes: int = 1 * GB
    files: int = 2_000
    vocab_size: int = 262_144
    typed_characters: int = 100_000
    job_seconds: int = 600
    job_memory_bytes: int = 6 * GB
    jobs_at_once: int = 2
    queued_jobs: int = 20
    live_seconds: int = 10
    keep_seconds: int = 2 * 3600
    visitor_bytes: int = 1 * GB
    disk_bytes: int = 20 * GB
    pretrained_cache_bytes: int = 2 * GB


# On the user's own machine, only what keeps the page responsive is limited.
_LOCAL_LIMITS = Limits(
    upload_bytes=1000 * GB,
    unpacked_bytes=10_000 * GB,
    files=1_000_000,
    vocab_size=2**24,
    job_seconds=24 * 3600,
    job_memory_bytes=1000 * GB,
    keep_seconds=24 * 3600,
    visitor_bytes=10_000 * GB,
    disk_bytes=10_000 * GB,
)


@dataclass(frozen=True)
class Settings:
    hosted: bool
    """Strangers use the page: on a Space, or when ``TOKENIZER_WORKBENCH_HOSTED=1``."""
    oauth: bool
    hub_endpoint: str
    limits: Limits
    cores: int
    saved_folder: Path
    shipped_folder: Path
    work_folder: Path
    cache_folder: Path


def current() -> Settings:
    """The settings as the environment has them now."""
    built_in = _PACKAGE / "shipped"
    installed = built_in.is_dir()
    in_checkout = _PACKAGE.parent / "trained_tokenizers"
    user_id = os.getuid() if hasattr(os, "getuid") else ""
    hosted = bool(os.environ.get("SPACE_ID")) or _switch("hosted")
    chosen_limits = {limit.name: value for limit in fields(Limits) if (value := _number(limit.name))}
    return Settings(
        hosted=hosted,
        oauth=bool(os.environ.get("OAUTH_CLIENT_ID")),
        hub_endpoint=(os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/"),
        limits=replace(Limits() if hosted else _LOCAL_LIMITS, **chosen_limits),
        cores=_number("cores") or _available_cores(),
        saved_folder=_folder("saved_folder", Path("trained_tokenizers") if installed else in_checkout),
        shipped_folder=built_in if installed else in_checkout,
        work_folder=_folder("work_folder", Path(tempfile.gettempdir()) / f"tokenizer-workbench-{user_id}"),
        cache_folder=_folder("cache_folder", user_cache_path("tokenizer-workbench", appauthor=False)),
    )


def _number(name: str) -> int | None:
    variable = PREFIX + name.upper()
    value = os.environ.get(variable, "").strip().replace("_", "")
    if not value:
        return None
    if not value.isdecimal() or int(value) == 0:
        raise WorkbenchError(f"{variable} is {value!r}. Set it to a whole number above zero, or unset it.")
    return int(value)


def _switch(name: str) -> bool:
    variable = PREFIX + name.upper()
    value = os.environ.get(variable, "").strip().lower()
    if value in ("1", "true", "yes", "on"):
        return True
    if value not in ("", "0", "false", "no", "off"):
        raise WorkbenchError(f"{variable} is {value!r}. Set it to 1 or 0, or unset it.")
    return False


def _folder(name: str, default: Path) -> Path:
    return Path(os.environ.get(PREFIX + name.upper()) or default).absolute()


def _available_cores() -> int:
    """A container sees all of its host's cores, so ask the Space first and then the cgroup."""
    try:
        return max(1, int(float(os.environ["CPU_CORES"])))
    except (KeyError, ValueError):
        visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(visible, _cgroup_cores() or visible)


@functools.cache
def _cgroup_cores() -> int | None:
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return max(1, round(int(quota) / int(period)))
    except (OSError, ValueError):
        return None
