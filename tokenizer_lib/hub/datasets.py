"""Find a dataset's files on the Hub, and read them piece by piece. A name is never tried as a local path."""

import io
import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from tokenizer_lib import settings
from tokenizer_lib.errors import HubError
from tokenizer_lib.hub.access import explained, token_to_send
from tokenizer_lib.hub.dataset_layout import select_files
from tokenizer_lib.hub.names import HubId, parse_hub_id
from tokenizer_lib.hub.rate_limit import after_any_wait, watch_for_waits

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_ANSWER_SECONDS = 30
_PIECE_BYTES = 4 << 20
_LONGEST_CARD_BYTES = 3_000_000
_CARD_FILES = ("README.md", ".huggingface.yaml")  # the second overrides the first


@dataclass(frozen=True)
class RemoteFile:
    """A file at one commit, so that every pass over it reads the same."""

    repo: str
    commit: str
    path: str
    size: int
    endpoint: str
    token: str | None = field(repr=False)
    prefix: str = "datasets/"
    """A model's repo has none."""

    def open(self) -> io.BufferedReader:
        """A seekable file. The client fetches it in ranges, and tries a failed one again."""
        from huggingface_hub import HfFileSystem

        system = HfFileSystem(endpoint=self.endpoint, token=token_to_send(self.token))
        address = f"{self.prefix}{self.repo}@{self.commit}/{self.path}"
        with explained(self.prefix + self.repo):
            file = system.open(address, block_size=_PIECE_BYTES, size=self.size)
        return io.BufferedReader(_Explaining(file, self.prefix + self.repo))


class DatasetFiles(NamedTuple):
    name: str
    config: str | None
    split: str
    files: tuple[RemoteFile, ...]
    notes: tuple[str, ...]


def find_dataset(
    name: str, *, config: str | None = None, split: str | None = None, token: str | None = None
) -> DatasetFiles:
    """``name`` is ``owner/name``, ``owner/name@revision``, or the address of the dataset's page."""
    from huggingface_hub import HfApi, RepoFile

    hub_id = parse_dataset_id(name)
    endpoint = settings.current().hub_endpoint
    client = HfApi(endpoint, token=token_to_send(token))
    with explained(f"datasets/{hub_id}"):
        watch_for_waits()
        info = after_any_wait(
            lambda: client.dataset_info(hub_id.repo, revision=hub_id.revision, timeout=_ANSWER_SECONDS)
        )
        commit = info.sha or hub_id.revision or "main"
        files = {
            entry.path: RemoteFile(info.id, commit, entry.path, entry.size, endpoint, token)
            for entry in client.list_repo_tree(info.id, recursive=True, revision=commit, repo_type="dataset")
            if isinstance(entry, RepoFile) and ".." not in entry.path.split("/")
        }
    card = {key: value for name in _CARD_FILES if name in files for key, value in _card(files[name]).items()}
    chosen = select_files(hub_id, list(files), card, config or None, split or None)
    return DatasetFiles(
        str(hub_id), chosen.config, chosen.split, tuple(map(files.__getitem__, chosen.paths)), chosen.notes
    )


def parse_dataset_id(name: str) -> HubId:
    typed = re.sub(r"^hf://datasets/|^datasets/(?=[^/]+/)", "", name.strip())
    typed = re.sub(r"^((?:https?://)?[^/]+[.:][^/]+)/datasets/([^?#]+?)(?:/viewer\b.*)?(?:[?#].*)?$", r"\1/\2", typed)
    try:
        return parse_hub_id(typed)
    except HubError:
        raise HubError(f"{name[:200]!r} is not a Hub dataset's name. One looks like Salesforce/wikitext.") from None


def _card(readme: RemoteFile) -> Mapping[str, Any]:
    from huggingface_hub import DatasetCard
    from yaml import YAMLError

    logging.getLogger("huggingface_hub.repocard").setLevel(logging.ERROR)  # it warns of a card without data
    with readme.open() as file:
        text = file.read(_LONGEST_CARD_BYTES).decode("utf-8-sig", "replace")
    try:
        card = DatasetCard(text if readme.path == "README.md" else f"---\n{text}\n---\n", ignore_metadata_errors=True)
        return {"configs": card.data.get("configs")} if card.data.get("configs") else {}
    except (YAMLError, ValueError, TypeError, RecursionError):
        raise HubError(f"The card of {readme.repo} cannot be read. Download its files and give those.") from None


class _Explaining(io.RawIOBase):
    """The client's errors are OSErrors, which the readers would take for a damaged file and might skip."""

    def __init__(self, file: IO[bytes], repo: str) -> None:
        self._file, self._repo = file, repo

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: "WriteableBuffer") -> int:
        target = memoryview(buffer)
        with explained(self._repo):
            watch_for_waits()
            data = self._file.read(len(target))
        target[: len(data)] = data
        return len(data)
