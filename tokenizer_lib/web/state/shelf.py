"""The tokenizers that a visitor can pick by name. A typed name is looked up among them, never opened as a path."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from tokenizer_lib.errors import OutputError, WorkbenchError
from tokenizer_lib.export.shipped import SHIPPED_NAMES
from tokenizer_lib.files import draft_in, new_file
from tokenizer_lib.hub.names import SHORTLIST
from tokenizer_lib.settings import PREFIX, Settings
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.saving import folder_files
from tokenizer_lib.web.server.workspace import Workspace, oldest_first
from tokenizer_lib.web.state.sources import TokenizerRef
from tokenizer_lib.workflows.repeat import folder_name, path_argument

_LEDGER = ".page.json"
_FORMAT_VERSION = 2
_HISTORY = "workbench.json"


def shipped_tokenizers(settings: Settings) -> dict[str, Path]:
    return {name: folder for name in SHIPPED_NAMES if (folder := settings.shipped_folder / name).is_dir()}


class Shelf:
    """On a hosted page a visitor's tokenizers stay in their workspace. Run locally, they are saved for good.

    Only ``delete`` takes one away. A ledger beside them says what became of each name that has gone.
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
        # A local command names the whole path, because it may be run in any folder.
        argument = name if self._settings.hosted or name in SHIPPED_NAMES else path_argument(str(path.absolute()))
        return TokenizerRef(name, argument, path, path.stat().st_mtime_ns)

    def refuse_if_gone(self, name: str) -> None:
        """A list in another tab may still hold the name, which must not then be taken for a Hub id.

        The short list goes on offering its own names, such as gpt-4o, after an upload of that name has gone.
        """
        if "/" not in name and name not in SHORTLIST and (fate := self._gone().get(name)):
            raise WorkbenchError(f"{name} {fate}. Choose from the list again, or type a whole Hub id with its owner.")

    def name_for(self, stem: str, tokenizer: Tokenizer) -> str:
        """The name that ``add`` will give a new tokenizer, so that its result can show it."""
        return self._holder_of(folder_files(tokenizer)) or self._free_name(f"{stem}-{tokenizer.vocab_size}")

    def name_of(self, folder: Path) -> str | None:
        """That of the tokenizer here with the same files."""
        return self._holder_of(_files_in(folder))

    def add(self, folder: Path, wanted: str) -> str:
        """Copy a saved folder here, unless it is here already. Returns its name."""
        if name := self.name_of(folder):
            return name
        name = self._free_name(wanted)
        with _saving(), draft_in(self._folder) as draft:
            shutil.copytree(folder, draft.new / name)
            (draft.new / name).rename(self._folder / name)
        return name

    def rename(self, name: str, typed: str) -> str:
        path = self.own_path(name)
        if not typed.strip():
            raise WorkbenchError("Type the new name.")
        new = folder_name(typed) + (path.suffix if path.is_file() else "")
        if new != name and not self._is_free(new):
            raise WorkbenchError(f"There is a tokenizer called {new} already. Choose another name.")
        with _saving():
            path.rename(self._folder / new)
            self._note(name, f"is now called {new}")
        return new

    def delete(self, name: str) -> None:
        path = self.own_path(name)
        with _saving():
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
            self._note(name, "was deleted")

    def own_path(self, name: str) -> Path:
        if name not in (own := self.own()):
            raise WorkbenchError(f"{name} is not one of your own tokenizers. Choose one that you made or uploaded.")
        return own[name]

    def _holder_of(self, files: Mapping[str, bytes]) -> str | None:
        """Comparing one file's size first spares reading the others."""
        size = len(files.get("tokenizer.json", b""))
        for name, folder in self.own().items():
            main = folder / "tokenizer.json"
            if main.is_file() and main.stat().st_size == size and _unscored(_files_in(folder)) == _unscored(files):
                return name
        return None

    def _is_free(self, name: str) -> bool:
        return name not in SHIPPED_NAMES and not (self._folder / name).exists()

    def _free_name(self, wanted: str) -> str:
        stem = folder_name(wanted)
        return next(filter(self._is_free, (stem if number == 1 else f"{stem}-{number}" for number in count(1))))

    def _gone(self) -> dict[str, str]:
        try:
            return dict(json.loads((self._folder / _LEDGER).read_bytes())["gone"])
        except (OSError, ValueError):
            return {}

    def _note(self, name: str, fate: str) -> None:
        gone = {old: said for old, said in (self._gone() | {name: fate}).items() if self._is_free(old)}
        with new_file(self._folder / _LEDGER, overwrite=True) as draft:
            draft.write_text(json.dumps({"format_version": _FORMAT_VERSION, "gone": gone}), encoding="utf-8")


@contextmanager
def _saving() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"Cannot save the tokenizer: {error.strerror}. Set {PREFIX}SAVED_FOLDER to a folder that is writable."
        ) from error


def _files_in(folder: Path) -> dict[str, bytes]:
    """Without a model's weights, which the page never makes and which take long to read."""
    files = (file for file in folder.rglob("*") if file.is_file() and file.suffix not in (".safetensors", ".bin"))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def _unscored(files: Mapping[str, bytes]) -> dict[str, object]:
    """A tokenizer gets its name before it is scored. The scores follow from the rest."""
    try:
        return {**files, _HISTORY: {**json.loads(files[_HISTORY]), "scores": None}}
    except (KeyError, TypeError, ValueError):
        return dict(files)


def _is_tokenizer(entry: Path) -> bool:
    if entry.name.startswith("."):
        return False
    return entry.suffix in (".json", ".model") or any(
        (entry / f"tokenizer.{end}").exists() for end in ("json", "model")
    )
