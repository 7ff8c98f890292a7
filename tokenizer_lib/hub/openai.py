"""OpenAI's encodings, which are not on the Hub. tiktoken knows their names and fetches them."""

import threading
from concurrent.futures import Future
from typing import Any

from tokenizer_lib.errors import HubError
from tokenizer_lib.hub.names import HubId
from tokenizer_lib.hub.tokenizer_files import rank_files

_DOWNLOAD_SECONDS = 60


def encoding_name(hub_id: HubId) -> str | None:
    """``gpt-4o`` and ``o200k_base`` both give "o200k_base". ``gpt2`` is the Hub's."""
    if "/" in hub_id.repo or hub_id.repo.lower() == "gpt2" or hub_id.revision or hub_id.subfolder:
        return None
    import tiktoken

    name = hub_id.repo.lower()
    try:
        return name if name in tiktoken.list_encoding_names() else tiktoken.encoding_name_for_model(name)
    except KeyError:
        return None


def encoding_files(encoding: Any) -> dict[str, bytes]:
    """tiktoken's own guide to making an encoding reads these three attributes."""
    return rank_files(encoding._mergeable_ranks, encoding._pat_str, encoding._special_tokens)


def fetch_encoding(name: str) -> dict[str, bytes]:
    import tiktoken

    fetched: Future[Any] = Future()

    def fetch() -> None:
        try:
            fetched.set_result(tiktoken.get_encoding(name))
        except Exception as error:
            fetched.set_exception(error)

    # tiktoken sets no time limit. A daemon thread that hangs does not keep the program from ending.
    threading.Thread(target=fetch, daemon=True).start()
    try:
        return encoding_files(fetched.result(_DOWNLOAD_SECONDS))
    except (OSError, ValueError) as error:  # the network's errors, the time limit, or a file with another hash
        raise HubError(
            f"Cannot download {name} from OpenAI. Check the network connection, or give its .tiktoken file."
        ) from error
