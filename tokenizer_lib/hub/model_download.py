"""Fetch the files that lie beside a model's weights. They go into the cache where ``transformers`` keeps those."""

from functools import partial
from pathlib import Path

from tokenizer_lib import settings
from tokenizer_lib.hub.access import explained, token_to_send, transfer_explained
from tokenizer_lib.hub.download import read_file
from tokenizer_lib.hub.model_files import module_folders, sort_files, usual_files
from tokenizer_lib.hub.names import HubId


def fetch_companions(hub_id: HubId) -> tuple[dict[str, Path], list[str] | None]:
    """The files to copy, and the names of the stale ones. Those are None if the host does not list its files."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    modules, paths = module_folders(read_file(hub_id, hub_id.path_of("modules.json"))), _paths_in(hub_id)
    copied, stale = sort_files(paths, modules) if paths else (usual_files(modules), None)
    fetch = partial(
        hf_hub_download, revision=hub_id.revision, token=token_to_send(None), endpoint=settings.current().hub_endpoint
    )
    disable_progress_bars("huggingface_hub.http_get")
    disable_progress_bars("huggingface_hub.xet_get")
    files = {}
    for name in copied:
        if paths or read_file(hub_id, hub_id.path_of(name)):
            with transfer_explained(str(hub_id)), explained(str(hub_id)):
                files[name] = Path(fetch(hub_id.repo, hub_id.path_of(name)))
    return files, stale


def _paths_in(hub_id: HubId) -> list[str]:
    from huggingface_hub import HfApi, errors

    client, prefix = HfApi(endpoint=settings.current().hub_endpoint, token=token_to_send(None)), hub_id.path_of("")
    with explained(str(hub_id)):
        try:
            paths = client.list_repo_files(hub_id.repo, revision=hub_id.revision)
        except errors.HfHubHTTPError as error:
            if error.response.status_code in (403, 404):
                return []
            raise
    return [path.removeprefix(prefix) for path in paths if path.startswith(prefix) and ".." not in path.split("/")]
