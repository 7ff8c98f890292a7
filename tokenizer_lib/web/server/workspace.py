"""A visitor's files. Everything is on disk, so it survives a reload and takes no memory."""

import hashlib
import os
import pickle
import re
import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from tokenizer_lib.errors import LimitError, OutputError, WorkbenchError
from tokenizer_lib.files import folder_bytes
from tokenizer_lib.settings import PREFIX, Limits
from tokenizer_lib.wording import byte_size

RANDOM_NAME = re.compile(r"[0-9a-f]{32}")

_IDLE_SECONDS = 600


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def new_folder(self, area: str, name: object = None) -> Path:
        """``name`` may come from the browser, which names an upload or a run before the server hears of it."""
        name = secrets.token_hex(16) if name is None else name
        if not isinstance(name, str) or not RANDOM_NAME.fullmatch(name) or self.find_folder(area, name):
            raise WorkbenchError("That did not come from the page. Reload it and try again.")
        folder = self.folder / area / name
        folder.mkdir(parents=True)
        return folder

    def find_folder(self, area: str, name: object) -> Path | None:
        """A folder that ``new_folder`` made. ``name`` may come from the browser."""
        if isinstance(name, str) and RANDOM_NAME.fullmatch(name) and (self.folder / area / name).is_dir():
            return self.folder / area / name
        return None

    def delete(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


class Workspaces:
    """Finds each visitor's workspace, and keeps them all within their time and room."""

    def __init__(self, root: Path, limits: Limits) -> None:
        self.root = root
        self._limits = limits
        self._used_bytes = 0

    def of(self, visitor_key: str) -> Workspace:
        """The browser makes up the key, so only its hash names a folder."""
        folder = self.root / hashlib.sha256(visitor_key.encode()).hexdigest()[:32]
        with suppress(FileNotFoundError):
            os.utime(folder)
        return Workspace(folder)

    def reserve(self, workspace: Workspace, size: int = 0) -> None:
        """Refuse work for which this visitor, or the whole disk, has no room."""
        if folder_bytes(workspace.folder) + size > self._limits.visitor_bytes:
            raise LimitError(
                f"Your files would take more than the {byte_size(self._limits.visitor_bytes)} that this page keeps "
                "for one visitor. Download what you need, then press Delete my work at the foot of the page."
            )
        if self._used_bytes + size > self._limits.disk_bytes:
            self.sweep(wanted_bytes=size)
        if self._used_bytes + size > self._limits.disk_bytes:
            raise LimitError(
                "This page's disk is full just now. Try again in ten minutes, "
                "or run it on your own machine: tokenizer-workbench serve"
            )
        self._used_bytes += size

    def sweep(self, wanted_bytes: int = 0) -> None:
        """Delete what has expired. On a full disk, the work of those who have been away longest goes early."""
        sizes = {folder: folder_bytes(folder) for folder in oldest_first(self.root)}
        used = sum(sizes.values())
        for folder, size in sizes.items():
            idle = idle_seconds(folder)
            crowded = used + wanted_bytes > self._limits.disk_bytes
            if idle > self._limits.keep_seconds or (crowded and idle > _IDLE_SECONDS):
                shutil.rmtree(folder, ignore_errors=True)
                used -= size
        self._used_bytes = used


def private_folder(folder: Path) -> Path:
    """Made for this user alone, because the default place is the shared temporary folder."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot make {folder}: {error.strerror}. Set {PREFIX}WORK_FOLDER to another.") from error
    if hasattr(os, "getuid") and folder.lstat().st_uid != os.getuid():
        raise WorkbenchError(f"{folder} belongs to another user. Set {PREFIX}WORK_FOLDER to a folder of your own.")
    return folder


def store(file: Path, value: object) -> None:
    draft = file.with_name(f".{secrets.token_hex(8)}")
    draft.write_bytes(pickle.dumps(value))
    draft.replace(file)


def load(file: Path) -> Any:
    """What ``store`` wrote, or None. Nothing that a visitor uploads lies where this looks."""
    try:
        return pickle.loads(file.read_bytes())
    except (FileNotFoundError, AttributeError, ImportError):  # the last two: left by another version
        return None


def oldest_first(folder: Path, *, by: str = "") -> list[Path]:
    """``by`` names something within each entry whose age counts instead."""
    try:
        return sorted(folder.iterdir(), key=lambda entry: idle_seconds(entry / by), reverse=True)
    except (FileNotFoundError, NotADirectoryError):
        return []


def idle_seconds(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:
        return 0.0
