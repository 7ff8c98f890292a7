"""The tokenizers that a visitor can pick by name. A typed name is looked up among them, never opened as a path."""

import filecmp
import shutil
from itertools import count
from pathlib import Path

from tokenizer_lib.errors import OutputError
from tokenizer_lib.export.shipped import SHIPPED_NAMES
from tokenizer_lib.files import draft_in
from tokenizer_lib.settings import PREFIX, Settings
from tokenizer_lib.web.server.workspace import Workspace, oldest_first
from tokenizer_lib.web.state.sources import TokenizerRef
from tokenizer_lib.workflows.repeat import folder_name


def shipped_tokenizers(settings: Settings) -> dict[str, Path]:
    return {name: folder for name in SHIPPED_NAMES if (folder := settings.shipped_folder / name).is_dir()}


class Shelf:
    """On a hosted page a visitor's tokenizers stay in their workspace. Run locally, they are saved for good."""

    def __init__(self, settings: Settings, workspace: Workspace) -> None:
        self._settings = settings
        self._folder = workspace.folder / "tokenizers" if settings.hosted else settings.saved_folder

    def own(self) -> dict[str, Path]:
        """The newest first."""
        shipped = shipped_tokenizers(self._settings)
        entries = reversed(oldest_first(self._folder))
        return {entry.name: entry for entry in entries if entry.name not in shipped and _is_tokenizer(entry)}

    def find(self, name: str) -> TokenizerRef | None:
        if "/" in name:
            return None
        path = shipped_tokenizers(self._settings).get(name) or self.own().get(name)
        if path is None:
            return None
        source = name if self._settings.hosted or name in SHIPPED_NAMES else f"trained_tokenizers/{name}"
        return TokenizerRef(name, source, path, path.stat().st_mtime_ns)

    def add(self, folder: Path, name: str) -> TokenizerRef:
        """Move a saved folder here. It never replaces another: a taken name gets a number."""
        stem = folder_name(name)
        taken = shipped_tokenizers(self._settings)
        for number in count(1):
            target = self._folder / (stem if number == 1 else f"{stem}-{number}")
            if target.name not in taken and (not target.exists() or _same_files(folder, target)):
                break
        try:
            if not target.exists():
                with draft_in(self._folder) as draft:  # the move may be a copy from another disk
                    Path(shutil.move(folder, draft.new / target.name)).rename(target)
        except OSError as error:
            raise OutputError(
                f"Cannot save the tokenizer: {error.strerror}. Set {PREFIX}SAVED_FOLDER to a folder that is writable."
            ) from error
        ref = self.find(target.name)
        assert ref is not None
        return ref


def _is_tokenizer(entry: Path) -> bool:
    if entry.name.startswith("."):
        return False
    return entry.suffix in (".json", ".model") or any(
        (entry / f"tokenizer.{end}").exists() for end in ("json", "model")
    )


def _same_files(one: Path, other: Path) -> bool:
    names = sorted(file.name for file in one.iterdir())
    return other.is_dir() and filecmp.cmpfiles(one, other, names, shallow=False)[0] == names
