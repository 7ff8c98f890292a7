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

_KEPT_DOWNLOADS = 60
_IDLE_SECONDS = 600


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def new_folder(self, area: str) -> Path:
        folder = self.folder / area / secrets.token_hex(16)
        folder.mkdir(parents=True)
        return folder

    def find_folder(self, area: str, name: object) -> Path | None:
        """A folder that ``new_folder`` made. ``name`` may come from the browser."""
        if isinstance(name, str) and RANDOM_NAME.fullmatch(name) and (self.folder / area / name).is_dir():
            return self.folder / area / name
        return None

    def new_download(self, name: str) -> Path:
        for stale in oldest_first(self.folder / "downloads")[:-_KEPT_DOWNLOADS]:
            shutil.rmtree(stale, ignore_errors=True)
        return self.new_folder("downloads") / name

    def remember(self, key: str, value: object) -> None:
        """``key`` is ours, never the visitor's."""
        (self.folder / "state").mkdir(parents=True, exist_ok=True)
        draft = self.folder / "state" / f".{secrets.token_hex(8)}"
        draft.write_bytes(pickle.dumps(value))
        draft.replace(self.folder / "state" / key)

    def recall(self, key: str, default: Any = None) -> Any:
        try:
            return pickle.loads((self.folder / "state" / key).read_bytes())
        except (FileNotFoundError, AttributeError, ImportError):  # the last two: left by another version
            return default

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


def oldest_first(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir(), key=idle_seconds, reverse=True)
    except (FileNotFoundError, NotADirectoryError):
        return []


def idle_seconds(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:
        return 0.0
