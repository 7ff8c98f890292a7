"""Find a dataset's files on the Hub, and read them piece by piece. A name is never tried as a local path."""

import io
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from tokenizer_lib import settings
from tokenizer_lib.errors import HubError
from tokenizer_lib.hub.access import HubUnreachableError, explained, token_to_send
from tokenizer_lib.hub.dataset_layout import select_files
from tokenizer_lib.hub.names import HubId, parse_hub_id

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_ANSWER_SECONDS = 30
_RETRY_SECONDS = (0.2, 1, 3)
_FIRST_PIECE_BYTES = 1 << 20
_LARGEST_PIECE_BYTES = 16 << 20
_LONGEST_CARD_BYTES = 3_000_000


@dataclass(frozen=True)
class RemoteFile:
    """A file at one commit, so that every pass over it reads the same."""

    repo: str
    commit: str
    path: str
    endpoint: str
    token: str | None = field(repr=False)

    def open(self) -> io.BufferedReader:
        return io.BufferedReader(_Ranges(self))


class DatasetFiles(NamedTuple):
    name: str
    config: str | None
    split: str
    files: tuple[RemoteFile, ...]


def find_dataset(
    name: str, *, config: str | None = None, split: str | None = None, token: str | None = None
) -> DatasetFiles:
    """``name`` is ``owner/name``, ``owner/name@revision``, or the address of the dataset's page."""
    from huggingface_hub import HfApi

    hub_id = parse_dataset_id(name)
    endpoint = settings.current().hub_endpoint
    with explained(f"datasets/{hub_id}"):
        info = HfApi(endpoint).dataset_info(
            hub_id.repo, revision=hub_id.revision, timeout=_ANSWER_SECONDS, token=token_to_send(token)
        )
    paths = [sibling.rfilename for sibling in info.siblings or () if ".." not in sibling.rfilename.split("/")]

    def remote(path: str) -> RemoteFile:
        return RemoteFile(info.id, info.sha or hub_id.revision or "main", path, endpoint, token)

    card = _card(remote("README.md")) if "README.md" in paths else {}
    chosen = select_files(str(hub_id), paths, card, config or None, split or None)
    return DatasetFiles(str(hub_id), chosen.config, chosen.split, tuple(map(remote, chosen.paths)))


def parse_dataset_id(name: str) -> HubId:
    typed = re.sub(r"^hf://datasets/|^datasets/(?=[^/]+/)", "", name.strip())
    typed = re.sub(r"^((?:https?://)?[^/]+[.:][^/]+)/datasets/([^?#]+?)(?:/viewer\b.*)?(?:[?#].*)?$", r"\1/\2", typed)
    try:
        return parse_hub_id(typed)
    except HubError:
        raise HubError(f"{name[:200]!r} is not a Hub dataset's name. One looks like Salesforce/wikitext.") from None


def _card(readme: RemoteFile) -> Mapping[str, Any]:
    import yaml

    with readme.open() as file:
        text = file.read(_LONGEST_CARD_BYTES).decode("utf-8-sig", "replace")
    front_matter = re.match(r"\s*---\r?\n(.*?)\n---", text, re.DOTALL)
    try:
        card = yaml.safe_load(front_matter[1]) if front_matter else None
    except (yaml.YAMLError, ValueError, RecursionError):
        raise HubError(f"The card of {readme.repo} cannot be read. Download its files and give those.") from None
    return card if isinstance(card, dict) else {}


class _Ranges(io.RawIOBase):
    """A seekable file over HTTP. Pieces start small, for a preview, and grow while reading goes straight on."""

    def __init__(self, file: RemoteFile) -> None:
        self._file = file
        self._position = self._piece_start = 0
        self._piece = b""
        self._size: int | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END and self._size is None:
            self._fetch(0, 1)
        position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size or 0}[whence]
        if position < 0:
            raise OSError("cannot seek to before the start")
        self._position = position
        return position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        target = memoryview(buffer)
        if self._size is not None and self._position >= self._size:
            return 0
        offset = self._position - self._piece_start
        if not 0 <= offset < len(self._piece):
            straight_on = offset == len(self._piece)
            size = max(_FIRST_PIECE_BYTES, len(target), 2 * len(self._piece) * straight_on)
            self._fetch(self._position, min(size, _LARGEST_PIECE_BYTES))
            offset = self._position - self._piece_start
        data = memoryview(self._piece)[offset : offset + len(target)]
        target[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _fetch(self, start: int, size: int) -> None:
        for pause in _RETRY_SECONDS:
            try:
                return self._request(start, size)
            except HubUnreachableError:
                time.sleep(pause)
        return self._request(start, size)

    def _request(self, start: int, size: int) -> None:
        from huggingface_hub import get_session, hf_hub_url
        from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

        file = self._file
        url = hf_hub_url(file.repo, file.path, repo_type="dataset", revision=file.commit, endpoint=file.endpoint)
        headers = build_hf_headers(token=token_to_send(file.token))
        headers |= {"Range": f"bytes={start}-{start + size - 1}", "Accept-Encoding": "identity"}
        with explained(f"datasets/{file.repo}"):
            reply = get_session().get(url, headers=headers, timeout=_ANSWER_SECONDS, follow_redirects=True)
            if reply.status_code == 416:  # an empty file has no first byte
                self._piece_start, self._piece, self._size = start, b"", start
                return
            hf_raise_for_status(reply)
        total = reply.headers.get("Content-Range", "").rpartition("/")[2]
        if reply.status_code == 206 and total.isdigit():
            self._piece_start, self._piece, self._size = start, reply.content, int(total)
        elif reply.status_code == 200:  # a mirror that knows no ranges sends it all
            self._piece_start, self._piece, self._size = 0, reply.content, len(reply.content)
        else:
            raise HubError(f"The Hub sent an answer for {file.path} that makes no sense. Try again later.")
