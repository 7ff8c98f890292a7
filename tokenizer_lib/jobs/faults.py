"""Keep the visitor's text and Hub token out of the log, and the server's folders out of the visitor's messages."""

import re
import traceback

from tokenizer_lib import settings
from tokenizer_lib.errors import WorkbenchError

_WORD = re.compile(r"\w{3,}")


def without_folders(error: WorkbenchError) -> WorkbenchError:
    """On a hosted page, "Cannot write WORK_FOLDER/visitors/1f/scratch/a.zip" becomes "Cannot write a.zip"."""
    now = settings.current()
    if now.hosted:
        roots = (now.work_folder, now.cache_folder, now.shipped_folder)
        spellings = "|".join(re.escape(str(folder)) for root in roots for folder in (root, root.resolve()))
        folders = re.compile(rf"(?:{spellings})/(?:[^\s/]+/)*")
        error.args = tuple(folders.sub("", part) if isinstance(part, str) else part for part in error.args)
    return error


def redacted_traceback(error: BaseException, request: bytes) -> str:
    """The frames and the class of ``error`` and of its causes.

    A message may quote an argument. A host's log gets none, and a local one gets it without any word of ``request``.
    """
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    return "\nwhich led to\n".join(
        "".join(traceback.format_tb(link.__traceback__)) + type(link).__qualname__ + _message(link, request)
        for link in reversed(chain)
    )


def _message(error: BaseException, request: bytes) -> str:
    if settings.current().hosted:
        return ""

    def hide(word: re.Match[str]) -> str:
        return "…" if "hf_" in word[0] or word[0].encode(errors="replace") in request else word[0]

    return ": " + _WORD.sub(hide, str(error)[:1000])
