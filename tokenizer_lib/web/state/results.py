"""A result on disk: what it drew, the request behind it, and its downloads. Its buttons find it by its id."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from tokenizer_lib.web.server.runs import Ending
from tokenizer_lib.web.server.workspace import Workspace, load, oldest_first, store
from tokenizer_lib.wording import byte_size

_KEPT_RESULTS = 40
_ENDING = "drawn.pickle"


@dataclass(frozen=True)
class StoredResult:
    folder: Path

    @staticmethod
    def new(workspace: Workspace, result_id: str | None) -> "StoredResult":
        """The results that have gone unused for longest make room."""
        for stale in oldest_first(workspace.folder / "results")[:-_KEPT_RESULTS]:
            shutil.rmtree(stale, ignore_errors=True)
        return StoredResult(workspace.new_folder("results", result_id))

    @staticmethod
    def find(workspace: Workspace, result_id: object) -> "StoredResult | None":
        """Only one that was finished."""
        folder = workspace.find_folder("results", result_id)
        if folder is None or not (folder / _ENDING).exists():
            return None
        folder.touch()
        return StoredResult(folder)

    @property
    def ending(self) -> Ending | None:
        ending: Ending | None = load(self.folder / _ENDING)
        return ending

    @property
    def made_from(self) -> Any:
        """The request, and whatever else the result's buttons need."""
        return load(self.folder / "made-from.pickle")

    def carry(self, made_from: object) -> None:
        store(self.folder / "made-from.pickle", made_from)

    def finish(self, ending: Ending) -> None:
        store(self.folder / _ENDING, ending)

    def download(
        self, content: Path | bytes, name: str, label: str, *, primary: bool = False, at_once: bool = False
    ) -> Markup:
        """A link to a file, which is moved into the result. The browser follows it by itself if ``at_once``."""
        target = self.folder / "downloads" / Path(name).name
        target.parent.mkdir(exist_ok=True)
        if isinstance(content, bytes):
            target.write_bytes(content)
        else:
            shutil.move(content, target)
        return Markup('<a class="tw-download{}" href="download/{}/{}/{}" download>{} <small>{}</small></a>').format(
            " tw-primary" if primary else " tw-at-once" if at_once else "",
            self.folder.parents[1].name,
            self.folder.name,
            quote(target.name),
            label,
            byte_size(target.stat().st_size),
        )
