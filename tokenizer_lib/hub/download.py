"""Fetch a repo's tokenizer files, once. Weights and code are never asked for."""

import hashlib
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tokenizer_lib import settings
from tokenizer_lib.errors import HubError, LimitError, OutputError
from tokenizer_lib.files import draft_in, new_file
from tokenizer_lib.hub.access import HubUnreachableError, explained, token_to_send
from tokenizer_lib.hub.names import HubId
from tokenizer_lib.wording import byte_size

SETTINGS_FILES = (
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
    "config.json",
    "workbench.json",
)
SENTENCEPIECE_FILES = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "sentencepiece.model", "spm.model")
OLDER_VOCABULARY_FILES = (*SENTENCEPIECE_FILES, "vocab.txt", "vocab.json", "merges.txt")

_ORIGIN = "origin.json"
_ANSWER_SECONDS = 15


class Fetched(NamedTuple):
    folder: Path
    commit: str | None

    @property
    def is_in_our_cache(self) -> bool:
        """Otherwise it lies in the cache of ``transformers``, which is not ours to change."""
        return (self.folder / _ORIGIN).exists()


def fetch_tokenizer(hub_id: HubId, *, token: str | None = None, cache: Path | None = None) -> Fetched:
    """The folder with the repo's tokenizer files. Only the first call needs the network."""
    if fetched := already_fetched(hub_id, token=token, cache=cache):
        return fetched
    folder = _cache_entry(hub_id, token, cache)
    try:
        with draft_in(folder.parent) as draft:
            commit = _download_tokenizer(hub_id, draft.new, token)
            (draft.new / _ORIGIN).write_text(json.dumps({"repo": hub_id.repo, "commit": commit}))
            if already_fetched(hub_id, token=token, cache=cache) is None:
                shutil.rmtree(folder, ignore_errors=True)  # what a cleaner of old files left of an earlier download
            with suppress(OSError):  # another process got there first
                draft.new.rename(folder)
    except HubUnreachableError:
        if fetched := _in_client_cache(hub_id):
            return fetched
        raise
    except OSError as error:
        raise OutputError(
            f"Cannot keep {hub_id} in the cache: {error.strerror or 'it cannot be written'}. "
            f"Set {settings.PREFIX}CACHE_FOLDER to a place that is writable and has room."
        ) from error
    return Fetched(folder, commit)


def already_fetched(hub_id: HubId, *, token: str | None = None, cache: Path | None = None) -> Fetched | None:
    folder = _cache_entry(hub_id, token, cache)
    try:
        commit = json.loads((folder / _ORIGIN).read_bytes())["commit"]
    except (OSError, ValueError):
        return None
    with suppress(OSError):
        os.utime(folder)  # whoever trims the cache drops the longest unused first
    return Fetched(folder, commit)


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
    # What one person's token opened is not found under another's.
    key = json.dumps([settings.current().hub_endpoint, hub_id.repo, hub_id.revision or "main", token_to_send(token)])
    name = f"{hub_id.repo.replace('/', '--')}-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
    return (cache or common_cache()) / name


def _download_tokenizer(hub_id: HubId, folder: Path, token: str | None) -> str:
    sizes: list[int] = []

    def fetch(name: str) -> str | None:
        if commit := _find(hub_id, name, token, sizes):
            _download(hub_id, name, commit, folder, token)
        return commit

    with ThreadPoolExecutor(4) as pool:
        commit = fetch("tokenizer.json") or next(filter(None, list(pool.map(fetch, OLDER_VOCABULARY_FILES))), None)
        if commit is None:
            raise HubError(
                f"{hub_id} holds no tokenizer: no tokenizer.json, SentencePiece model or vocabulary file. "
                "If it is an adapter or a converted model, give the repo that it was made from."
            )
        list(pool.map(fetch, SETTINGS_FILES))
    if (folder / "workbench.json").exists() and not (folder / "tokenizer.model").exists():
        fetch("tokenizer.model")
    shutil.rmtree(folder / ".cache", ignore_errors=True)
    return commit


def _find(hub_id: HubId, name: str, token: str | None, sizes: list[int]) -> str | None:
    """The commit that holds the file, if any. Unlike a download, this does not retry a dead host for 23 s.

    Its size joins ``sizes``, since the hosted limit is on all of a tokenizer's files together.
    """
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

    now = settings.current()
    url = hf_hub_url(hub_id.repo, name, revision=hub_id.revision, endpoint=now.hub_endpoint)
    with explained(str(hub_id)):
        try:
            found = get_hf_file_metadata(url, token_to_send(token), _ANSWER_SECONDS, endpoint=now.hub_endpoint)
        except errors.HfHubHTTPError as error:
            # Mirrors answer for a missing file with a bare 404.
            bare = type(error) is errors.HfHubHTTPError and error.response.status_code == 404
            if bare or isinstance(error, errors.RemoteEntryNotFoundError):
                return None
            raise
    sizes.append(found.size or 0)
    if now.hosted and sum(sizes) > now.limits.upload_bytes:
        raise LimitError(f"The tokenizer of {hub_id} is over the limit of {byte_size(now.limits.upload_bytes)}.")
    return found.commit_hash or hub_id.revision or "main"


def _download(hub_id: HubId, name: str, commit: str, folder: Path, token: str | None) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    disable_progress_bars("huggingface_hub.http_get")
    disable_progress_bars("huggingface_hub.xet_get")
    with explained(str(hub_id)):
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
    for name in ("tokenizer.json", *OLDER_VOCABULARY_FILES):
        if isinstance(path := try_to_load_from_cache(hub_id.repo, name, revision=hub_id.revision), str):
            return Fetched(Path(path).parent, Path(path).parent.name)
    return None
