"""Fetch a repo's tokenizer files, once for each commit. Code is never asked for, and of a GGUF only the start."""

import functools
import hashlib
import json
import math
import os
import re
import shutil
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from tokenizer_lib import settings
from tokenizer_lib.errors import HubError, LimitError, OutputError, TokenizerError
from tokenizer_lib.files import draft_in, new_file, scratch_folder, write_files
from tokenizer_lib.hub import gguf_header, openai, tokenizer_files
from tokenizer_lib.hub.access import HubUnreachableError, explained, token_to_send, transfer_explained
from tokenizer_lib.hub.datasets import RemoteFile
from tokenizer_lib.hub.names import HubId
from tokenizer_lib.hub.tokenizer_files import COPIED_FILES, MAIN_FILES, SETTINGS_FILES, TEMPLATES_FOLDER
from tokenizer_lib.wording import byte_size, listed

_FILE_LIST = "2"  # raise it when another file is fetched, so that copies without that file are replaced
_ORIGIN, _CONVERTED, _ARRIVING = "origin.json", "converted", ".new"
_ANSWER_SECONDS = 15
_ANSWER_SECONDS_WITH_A_COPY = 3
_COMMIT = re.compile("[0-9a-f]{40}")


class Fetched(NamedTuple):
    folder: Path
    commit: str | None
    """None for an encoding of OpenAI's."""

    @property
    def is_in_our_cache(self) -> bool:
        """Otherwise it lies in the cache of ``transformers``, which is not ours to change."""
        return (self.folder / _ORIGIN).exists()

    @property
    def quick_folder(self) -> Path | None:
        """The folder to open, or None if the tokenizer should first be converted."""
        if (self.folder / "tokenizer.json").exists() or not self.is_in_our_cache:
            return self.folder
        return self.folder / _CONVERTED if _is_whole(self.folder / _CONVERTED) else None


def fetch_tokenizer(hub_id: HubId, *, token: str | None = None, cache: Path | None = None) -> Fetched:
    """The folder with the tokenizer's files as they are today. An earlier copy serves if the Hub does not answer."""
    copy = already_fetched(hub_id, token=token, cache=cache)
    is_complete = copy is not None and _has_all_files(copy)
    if copy and is_complete and _never_changes(hub_id):
        return copy
    try:
        if not (copy and is_complete and _is_current(hub_id, copy, token)):
            copy = _fetch_anew(hub_id, token, cache)
    except HubUnreachableError:
        if not (copy := copy or _in_client_cache(hub_id)):
            raise
    with suppress(OSError):
        os.utime(copy.folder / _ORIGIN)  # its time is when the Hub was last asked
    return copy


def already_fetched(
    hub_id: HubId, *, token: str | None = None, cache: Path | None = None, max_age: float = math.inf
) -> Fetched | None:
    """The latest copy, with no request. None too if the Hub was last asked over ``max_age`` seconds ago."""
    stem = _cache_entry(hub_id, token, cache)
    copies = {folder: _asked_at(folder) for folder in stem.parent.glob(f"{stem.name}*") if _is_whole(folder)}
    folder = max(copies, key=copies.__getitem__, default=None)
    if folder is None or (time.time() - copies[folder] > max_age and not _never_changes(hub_id)):
        return None
    with suppress(OSError):
        os.utime(folder)  # whoever trims the cache drops the longest unused first
    return Fetched(folder, _origin(folder).get("commit"))


def _never_changes(hub_id: HubId) -> bool:
    return bool(openai.encoding_name(hub_id) or _COMMIT.fullmatch(hub_id.revision or ""))


def _has_all_files(copy: Fetched) -> bool:
    return copy.commit is None or _origin(copy.folder).get("file_list") == _FILE_LIST


def _asked_at(folder: Path) -> float:
    try:
        return (folder / _ORIGIN).stat().st_mtime
    except OSError:
        return 0.0


def _is_current(hub_id: HubId, copy: Fetched, token: str | None) -> bool:
    """One request, about one file of the copy."""
    name = next((name for name in MAIN_FILES if (copy.folder / name).exists()), MAIN_FILES[0])
    path = _origin(copy.folder).get("file") or hub_id.path_of(name)
    found = _ask_about(hub_id, path, token, _ANSWER_SECONDS_WITH_A_COPY)
    return found is not None and found[0] == copy.commit


def _fetch_anew(hub_id: HubId, token: str | None, cache: Path | None) -> Fetched:
    """Each commit has a folder of its own, because another process may be reading the one before."""
    stem, encoding = _cache_entry(hub_id, token, cache), openai.encoding_name(hub_id)
    with _cache_draft(stem.parent) as draft:
        if encoding:
            write_files(draft, openai.fetch_encoding(encoding))
        commit, file = (None, None) if encoding else _download_any(hub_id, draft, token)
        shutil.rmtree(draft / _ARRIVING, ignore_errors=True)
        folder = stem if commit is None else stem.with_name(f"{stem.name}-{_digest([commit, _FILE_LIST])}")
        _keep(draft, folder, repo=hub_id.repo, commit=commit, file=file, file_list=_FILE_LIST)
    return Fetched(folder, commit)


def keep_converted(fetched: Fetched, files: Mapping[str, bytes]) -> Path:
    """Store what then is its ``quick_folder``."""
    with _cache_draft(fetched.folder) as draft:
        write_files(draft, files)
        _keep(draft, fetched.folder / _CONVERTED)
    return fetched.folder / _CONVERTED


def read_file(hub_id: HubId, name: str, *, token: str | None = None) -> bytes:
    with scratch_folder() as scratch:
        commit = _find(hub_id, name, token, [])
        return _download(hub_id, name, commit, scratch, token).read_bytes() if commit else b""


def fetch_file(hub_id: HubId, target: Path, *, token: str | None = None) -> None:
    """Fetch the repo's file of that name into ``target``. It may lie at the top or under ``target``'s own folder."""
    places = dict.fromkeys([target.name, Path(target.parent.name, target.name).as_posix()])
    for name in places:
        if commit := _find(hub_id, name, token, []):
            with new_file(target) as draft:
                _download(hub_id, name, commit, draft.parent / "download", token).replace(draft)
            return
    raise HubError(f"{target} is missing, and {hub_id} has no file {target.name} either. Check both names.")


def common_cache() -> Path:
    return settings.current().cache_folder / "pretrained"


def _cache_entry(hub_id: HubId, token: str | None, cache: Path | None) -> Path:
    if encoding := openai.encoding_name(hub_id):
        return common_cache() / f"openai-{encoding}"
    # What one person's token opened is not found under another's.
    key = [settings.current().hub_endpoint, hub_id.repo, hub_id.revision or "main", token_to_send(token)]
    if hub_id.subfolder:
        key.append(hub_id.subfolder)
    name = f"{hub_id.repo.replace('/', '--')}-{_digest(key)}"
    return (cache or common_cache()) / name


def _digest(key: object) -> str:
    return hashlib.sha256(json.dumps(key).encode()).hexdigest()[:12]


@contextmanager
def _cache_draft(parent: Path) -> Iterator[Path]:
    try:
        with draft_in(parent) as draft:
            yield draft.new
    except OSError as error:
        raise OutputError(
            f"Cannot keep the tokenizer in the cache: {error.strerror or 'it cannot be written'}. "
            f"Set {settings.PREFIX}CACHE_FOLDER to a place that is writable and has room."
        ) from error


def _keep(draft: Path, folder: Path, **origin: str | None) -> None:
    sizes = {file.relative_to(draft).as_posix(): file.stat().st_size for file in draft.rglob("*") if file.is_file()}
    (draft / _ORIGIN).write_text(json.dumps({**origin, "sizes": sizes}))
    if not _is_whole(folder):
        shutil.rmtree(folder, ignore_errors=True)  # what is left of an earlier download
    with suppress(OSError):  # another process got there first
        draft.rename(folder)


def _origin(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / _ORIGIN).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _is_whole(folder: Path) -> bool:
    """A full disk can cut a file short, and a cleaner of old files can take one away."""
    sizes = _origin(folder).get("sizes", {})
    try:
        return bool(sizes) and all((folder / name).stat().st_size == size for name, size in sizes.items())
    except OSError:
        return False


def _download_any(hub_id: HubId, folder: Path, token: str | None) -> tuple[str, str | None]:
    """The commit, and the path of the file that holds the tokenizer if that has none of the usual names."""
    gguf = hub_id.subfolder if tokenizer_files.is_gguf(hub_id.subfolder or "") else None
    if gguf is None and (commit := _download_tokenizer(hub_id, folder, token)):
        return commit, None
    try:
        if gguf is None:
            names = _names_in(hub_id, "", token)
            ranks = tokenizer_files.only_rank_file(names)
            if ranks and (commit := _fetch(hub_id, ranks, folder, token, [])):
                return commit, hub_id.path_of(ranks)
            if not (gguf := _gguf_in(hub_id, names, token)):
                raise _no_tokenizer(hub_id, names, folder)
        return _download_header(hub_id, gguf, folder / "header.gguf", token), gguf
    except TokenizerError as error:
        raise TokenizerError(f"Cannot open {hub_id} as a tokenizer. ", error.message) from error


def _gguf_in(hub_id: HubId, names: list[str], token: str | None) -> str | None:
    """A large model has a folder for each quantisation."""
    if name := tokenizer_files.gguf_among(names):
        return hub_id.path_of(name)
    folder = next(filter(tokenizer_files.QUANTISATION.fullmatch, names), None)
    name = folder and tokenizer_files.gguf_among(_names_in(hub_id, folder, token))
    return hub_id.path_of(f"{folder}/{name}") if name else None


def _download_header(hub_id: HubId, path: str, target: Path, token: str | None) -> str:
    """Only the part before the weights is read, in ranges. Returns the commit."""
    if (found := _ask_about(hub_id, path, token)) is None:
        raise HubError(f"{hub_id.repo} has no file {path}. Check its address.")
    now, (commit, size) = settings.current(), found
    most = now.limits.upload_bytes if now.hosted else gguf_header.MOST_BYTES
    remote = RemoteFile(hub_id.repo, commit, path, size, now.hub_endpoint, token, prefix="")
    with remote.open() as file, target.open("wb") as copy:
        gguf_header.read_header(file, min(most, gguf_header.MOST_BYTES), copy)
    return commit


def _download_tokenizer(hub_id: HubId, folder: Path, token: str | None) -> str | None:
    """The commit, or None if the repo has none of a tokenizer's main files."""
    fetch = functools.partial(_fetch, hub_id, folder=folder, token=token, sizes=[])
    with ThreadPoolExecutor(8) as pool:
        commit = fetch("tokenizer.json")
        others = dict.fromkeys(
            [*(COPIED_FILES if commit else MAIN_FILES[1:]), *SETTINGS_FILES, tokenizer_files.GENERATION_FILE]
        )
        commits = dict(zip(others, pool.map(fetch, others), strict=True))
        commit = commit or next(filter(None, map(commits.get, MAIN_FILES)), None)
        if commit is None:
            return None
        templates = (f"{TEMPLATES_FOLDER}/{name}" for name in _names_in(hub_id, TEMPLATES_FOLDER, token))
        list(pool.map(fetch, filter(tokenizer_files.is_named_template, templates)))
    return commit


def _fetch(hub_id: HubId, name: str, folder: Path, token: str | None, sizes: list[int]) -> str | None:
    if commit := _find(hub_id, hub_id.path_of(name), token, sizes):
        (folder / name).parent.mkdir(exist_ok=True)
        _download(hub_id, hub_id.path_of(name), commit, folder / _ARRIVING, token).replace(folder / name)
    return commit


def _no_tokenizer(hub_id: HubId, names: list[str], fetched: Path) -> HubError:
    config: dict[str, Any] = {}
    for name in ("config.json", "tokenizer_config.json"):
        with suppress(OSError, ValueError, TypeError):
            config.update(json.loads((fetched / name).read_bytes()))
    if what := tokenizer_files.unopened_format(names, config):
        return HubError(f"Cannot open {hub_id} as a tokenizer. {what}")
    problem = f"{hub_id} holds no tokenizer: no tokenizer.json, SentencePiece model or vocabulary file. "
    if folders := [name for name in names if name == "original" or (name.startswith("tokenizer") and "." not in name)]:
        address = hub_id._replace(subfolder=hub_id.path_of(folders[0]))
        return HubError(problem, f"Give the address of its folder {listed(folders, 'or')}, as in {address}")
    if hub_id.subfolder:
        return HubError(problem, "Check the folder's name, or give the repo alone.")
    return HubError(problem, "If it is an adapter or a converted model, give the repo that it was made from.")


def _names_in(hub_id: HubId, folder: str, token: str | None) -> list[str]:
    from huggingface_hub import HfApi, errors

    client = HfApi(endpoint=settings.current().hub_endpoint, token=token_to_send(token))
    with explained(str(hub_id)):
        try:
            tree = client.list_repo_tree(hub_id.repo, hub_id.path_of(folder).rstrip("/"), revision=hub_id.revision)
            return [entry.path.rpartition("/")[2] for entry in tree]
        except errors.HfHubHTTPError as error:
            if error.response.status_code in (403, 404):  # there is no such folder, or a mirror lists none
                return []
            raise


def _find(hub_id: HubId, name: str, token: str | None, sizes: list[int]) -> str | None:
    """The commit that holds the file, if any.

    Its size joins ``sizes``, since the hosted limit is on all of a tokenizer's files together.
    """
    if (found := _ask_about(hub_id, name, token)) is None:
        return None
    sizes.append(found[1])
    now = settings.current()
    if now.hosted and sum(sizes) > now.limits.upload_bytes:
        raise LimitError(f"The tokenizer of {hub_id} is over the limit of {byte_size(now.limits.upload_bytes)}.")
    return found[0]


def _ask_about(hub_id: HubId, name: str, token: str | None, seconds: float | None = None) -> tuple[str, int] | None:
    """A file's commit and size, if it is there. Unlike a download, this does not retry a dead host for 23 s."""
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

    now = settings.current()
    url = hf_hub_url(hub_id.repo, name, revision=hub_id.revision, endpoint=now.hub_endpoint)
    with explained(str(hub_id)):
        try:
            found = get_hf_file_metadata(
                url, token_to_send(token), seconds or _ANSWER_SECONDS, endpoint=now.hub_endpoint
            )
        except errors.HfHubHTTPError as error:
            # Mirrors answer for a missing file with a bare 404.
            bare = type(error) is errors.HfHubHTTPError and error.response.status_code == 404
            if bare or isinstance(error, errors.RemoteEntryNotFoundError):
                return None
            raise
    return found.commit_hash or hub_id.revision or "main", found.size or 0


def _download(hub_id: HubId, name: str, commit: str, folder: Path, token: str | None) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    disable_progress_bars("huggingface_hub.http_get")
    disable_progress_bars("huggingface_hub.xet_get")
    with transfer_explained(str(hub_id)), explained(str(hub_id)):
        path = hf_hub_download(
            hub_id.repo,
            name,
            revision=commit,
            local_dir=folder,
            token=token_to_send(token),
            endpoint=settings.current().hub_endpoint,
        )
    return Path(path)


def _in_client_cache(hub_id: HubId) -> Fetched | None:
    """What `transformers` fetched earlier. Not for strangers: the host's token may have opened it."""
    from huggingface_hub import try_to_load_from_cache

    if settings.current().hosted:
        return None
    for name in map(hub_id.path_of, MAIN_FILES):
        if isinstance(path := try_to_load_from_cache(hub_id.repo, name, revision=hub_id.revision), str):
            return Fetched(Path(path).parent, Path(path).parents[name.count("/")].name)
    return None
