"""The tokenizers that a visitor can pick by name. A typed name is looked up among them, never opened as a path."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from tokenizer_lib.errors import OutputError, WorkbenchError
from tokenizer_lib.export.shipped import SHIPPED_NAMES
from tokenizer_lib.files import draft_in, new_file
from tokenizer_lib.hub.names import SHORTLIST
from tokenizer_lib.settings import PREFIX, Settings
from tokenizer_lib.web.server.workspace import Workspace, oldest_first
from tokenizer_lib.web.state.sources import TokenizerRef
from tokenizer_lib.workflows.repeat import folder_name

_LEDGER = ".page.json"
_FORMAT_VERSION = 1

_held: dict[Path, str] = {}
"""The names that running jobs will save under, each with the origin of what is being made."""


class HeldName(NamedTuple):
    name: str
    origin: str
    parent: str | None
    """The origin of the tokenizer that this one is a variation of."""


def shipped_tokenizers(settings: Settings) -> dict[str, Path]:
    return {name: folder for name in SHIPPED_NAMES if (folder := settings.shipped_folder / name).is_dir()}


def origin_of(*facts: object) -> str:
    """A tokenizer's identity on the shelf, whatever it is called: all that decides what it holds."""
    return hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()


def origin_of_files(folder: Path) -> str:
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return origin_of([(file.name, hashlib.sha256(file.read_bytes()).digest()) for file in files])


class Shelf:
    """On a hosted page a visitor's tokenizers stay in their workspace. Run locally, they are saved for good.

    A ledger beside them has the origin of each one that the page made, and whether it is kept. One that the ledger
    does not know, or that has been changed since, is never replaced.
    """

    def __init__(self, settings: Settings, workspace: Workspace) -> None:
        self._settings = settings
        self._folder = workspace.folder / "tokenizers" if settings.hosted else settings.saved_folder

    def own(self) -> dict[str, Path]:
        """The newest first."""
        entries = reversed(oldest_first(self._folder))
        return {entry.name: entry for entry in entries if entry.name not in SHIPPED_NAMES and _is_tokenizer(entry)}

    def find(self, name: str) -> TokenizerRef | None:
        if "/" in name:
            return None
        path = self._settings.shipped_folder / name if name in SHIPPED_NAMES else self.own().get(name)
        if path is None or not path.exists():
            return None
        source = name if self._settings.hosted or name in SHIPPED_NAMES else f"trained_tokenizers/{name}"
        return TokenizerRef(name, source, path, path.stat().st_mtime_ns)

    def name_of(self, origin: str | None) -> str | None:
        return next((name for name, entry in self._entries().items() if entry["origin"] == origin), None)

    def is_kept(self, name: str) -> bool:
        return bool(self._entries().get(name, {"kept": True})["kept"])

    def refuse_if_gone(self, name: str) -> None:
        """A list in another tab may still hold the name, which must not then be taken for a Hub id.

        The short list goes on offering its own names, such as gpt-4o, after an upload of that name has gone.
        """
        if "/" not in name and name not in SHORTLIST and (fate := self._ledger()["gone"].get(name)):
            raise WorkbenchError(f"{name} {fate}. Choose from the list again, or type a whole Hub id with its owner.")

    @contextmanager
    def slot(self, wanted: str, origin: str, *, parent: str | None = None) -> Iterator[HeldName]:
        """Hold a name while a tokenizer is being made, so that its result can show the name it will have."""
        name = self.name_of(origin) or self._free_name(wanted, origin, self._replaceable(parent))
        _held[self._folder / name] = origin
        try:
            yield HeldName(name, origin, parent)
        finally:
            _held.pop(self._folder / name, None)

    def fill(self, slot: HeldName, folder: Path) -> str:
        """Copy a saved folder here, in place of its parent unless that is kept. Returns its name."""
        replaced = self._replaceable(slot.parent) if slot.parent != slot.origin else None
        with self._changing() as ledger:
            if (name := self.name_of(slot.origin)) is None:
                still_free = slot.name == replaced or self._is_free(slot.name)
                name = slot.name if still_free else self._free_name(slot.name, slot.origin, replaced)
                with draft_in(self._folder) as draft:
                    shutil.copytree(folder, draft.new / name)
                    if name == replaced:
                        (self._folder / name).rename(draft.new / ".replaced")
                    (draft.new / name).rename(self._folder / name)
                ledger["made"][name] = {"origin": slot.origin, "kept": False, "stamp": _stamp(self._folder / name)}
            if replaced and replaced != name:
                shutil.rmtree(self._folder / replaced)
                ledger["gone"][replaced] = f"was replaced by {name}"
        return name

    def add(self, folder: Path, wanted: str, origin: str, *, parent: str | None = None) -> str:
        """Both steps at once, for a tokenizer that is there already."""
        with self.slot(wanted, origin, parent=parent) as slot:
            return self.fill(slot, folder)

    def keep(self, name: str) -> None:
        with self._changing() as ledger:
            if name in ledger["made"]:
                ledger["made"][name]["kept"] = True

    def rename(self, name: str, typed: str) -> str:
        """A tokenizer that has been given a name is kept."""
        path = self.own_path(name)
        if not typed.strip():
            raise WorkbenchError("Type the new name.")
        new = folder_name(typed) + (path.suffix if path.is_file() else "")
        if new != name and (not self._is_free(new) or self._folder / new in _held):
            raise WorkbenchError(f"There is a tokenizer called {new} already. Choose another name.")
        with self._changing() as ledger:
            path.rename(self._folder / new)
            if entry := ledger["made"].pop(name, None):
                ledger["made"][new] = {**entry, "kept": True}
            ledger["gone"][name] = f"is now called {new}"
        return new

    def delete(self, name: str) -> None:
        path = self.own_path(name)
        with self._changing() as ledger:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
            ledger["gone"][name] = "was deleted"

    def own_path(self, name: str) -> Path:
        if name not in (own := self.own()):
            raise WorkbenchError(f"{name} is not one of your own tokenizers. Choose one that you made or uploaded.")
        return own[name]

    def _replaceable(self, parent: str | None) -> str | None:
        name = self.name_of(parent)
        return name if name and not self.is_kept(name) else None

    def _is_free(self, name: str) -> bool:
        return name not in SHIPPED_NAMES and not (self._folder / name).exists()

    def _free_name(self, wanted: str, origin: str, replaced: str | None) -> str:
        stem = folder_name(wanted)
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        not_held = (name for name in names if _held.get(self._folder / name, origin) == origin)
        return next(name for name in not_held if name == replaced or self._is_free(name))

    def _entries(self) -> dict[str, dict[str, Any]]:
        own, made = self.own(), self._ledger()["made"]
        return {name: entry for name, entry in made.items() if name in own and entry["stamp"] == _stamp(own[name])}

    def _ledger(self) -> dict[str, Any]:
        try:
            ledger: dict[str, Any] = json.loads((self._folder / _LEDGER).read_bytes())
        except (OSError, ValueError):
            return {"format_version": _FORMAT_VERSION, "made": {}, "gone": {}}
        return ledger

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Any]]:
        ledger = self._ledger()
        try:
            yield ledger
            own = self.own()
            ledger["made"] = {name: entry for name, entry in ledger["made"].items() if name in own}
            ledger["gone"] = {name: fate for name, fate in ledger["gone"].items() if name not in own}
            with new_file(self._folder / _LEDGER, overwrite=True) as draft:
                draft.write_text(json.dumps(ledger), encoding="utf-8")
        except OSError as error:
            raise OutputError(
                f"Cannot save the tokenizer: {error.strerror}. Set {PREFIX}SAVED_FOLDER to a folder that is writable."
            ) from error


def _stamp(folder: Path) -> int:
    return max(path.stat().st_mtime_ns for path in [folder, *folder.glob("*")])


def _is_tokenizer(entry: Path) -> bool:
    if entry.name.startswith("."):
        return False
    return entry.suffix in (".json", ".model") or any(
        (entry / f"tokenizer.{end}").exists() for end in ("json", "model")
    )
