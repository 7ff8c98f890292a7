"""A visitor's uploads. The browser names each one and says what is coming, and may then send that much and no more."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.web.server.workspace import Workspace, load, oldest_first, store

_MOST_UNFINISHED = 4


@dataclass
class Upload:
    folder: Path
    name: str
    """The file's, or such as "3 files"."""
    is_corpus: bool
    files_to_begin: int
    files_to_end: int
    bytes_to_come: int

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def is_whole(self) -> bool:
        return self.files_to_end == 0

    @property
    def files(self) -> list[Path]:
        return sorted((self.folder / "files").iterdir())

    def save(self) -> None:
        store(self.folder / "upload.pickle", self)

    def delete(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


class Uploads:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def begin(self, upload_id: str, name: str, files: int, size: int, *, is_corpus: bool) -> None:
        """Those that were abandoned longest ago are given up, so that their allowances do not pile up."""
        for abandoned in self.unfinished()[: 1 - _MOST_UNFINISHED]:
            abandoned.delete()
        folder = self._workspace.new_folder("uploads", upload_id)
        (folder / "files").mkdir()
        Upload(folder, name, is_corpus, files, files, size).save()

    def find(self, upload_id: object) -> Upload | None:
        folder = self._workspace.find_folder("uploads", upload_id)
        upload: Upload | None = load(folder / "upload.pickle") if folder else None
        return upload

    def whole(self, upload_id: object, what: str, *, otherwise: str = "") -> Upload:
        upload = self.find(upload_id)
        if upload is None or not upload.is_whole:
            raise WorkbenchError(f"The upload of {what} failed, or is not here any more. Upload it again{otherwise}.")
        return upload

    def unfinished(self) -> list[Upload]:
        return [upload for upload in self._all() if not upload.is_whole]

    def corpora(self) -> list[Upload]:
        """The oldest first."""
        return [upload for upload in self._all() if upload.is_corpus and upload.is_whole]

    def _all(self) -> list[Upload]:
        folders = oldest_first(self._workspace.folder / "uploads", by="files")
        return list(filter(None, (self.find(folder.name) for folder in folders)))
