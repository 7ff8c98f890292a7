"""The token view for what is being typed."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from operator import attrgetter

from markupsafe import Markup

from tokenizer_lib.errors import Message, WorkbenchError
from tokenizer_lib.hub.access import HubUnreachableError
from tokenizer_lib.progress import Progress
from tokenizer_lib.render.parts.html import block, empty_state, notice
from tokenizer_lib.render.parts.token_view import SHOWN_CHARACTERS, splits_view, token_view
from tokenizer_lib.settings import Settings
from tokenizer_lib.tokenizer import load
from tokenizer_lib.web.server.work import Resized
from tokenizer_lib.web.state.shelf import shipped_tokenizers
from tokenizer_lib.web.state.sources import TokenizerRef
from tokenizer_lib.web.state.visit import Asked, Visit, distinct_choices, with_distinct_names
from tokenizer_lib.workflows.requests.judging import SplitRequest
from tokenizer_lib.workflows.split import SplitRow, Splits, run_split, split_row

OPENING_TEXT = (
    "An asynchronous generator's __anext__() returns an awaitable, and raises StopAsyncIteration at the end 🦩"
)

SHIPPED_PAIR = ("sample-manual-bpe", "sample-multilingual-unigram")
_MOST_IN_ONE_WORKER = 3
"""A new worker opens that many of the largest tokenizers within the limit on typing."""

_sound: deque[TokenizerRef] = deque(maxlen=256)
"""The tokenizers that last split a text without a fault."""


async def live_splits(
    visit: Visit,
    choices: Iterable[object] | None,
    text: str | None,
    *,
    special_as_text: bool = False,
    stand_in: bool = False,
    resized: Resized | None = None,
) -> Markup:
    try:
        if not visit.check_typed(text):
            return block(empty_state("Type some text to see how it is split."))
    except WorkbenchError as error:
        return block(notice(error.message, "bad"))

    def request(refs: Sequence[TokenizerRef]) -> SplitRequest:
        return SplitRequest(refs, text or "", special_as_text, SHOWN_CHARACTERS)

    return await live_rows(visit, choices, resized.run_split if resized else run_split, request, stand_in=stand_in)


async def live_rows(
    visit: Visit,
    choices: Iterable[object] | None,
    workflow: Callable[[Asked, Progress], Splits],
    request: Callable[[Sequence[TokenizerRef]], Asked],
    *,
    stand_in: bool = False,
) -> Markup:
    """A tokenizer that fails gets a message, and the others are still drawn. A ``stand_in`` is for no Hub."""
    problems: list[Markup] = []

    async def find(choice: str | TokenizerRef) -> TokenizerRef | None:
        try:
            return choice if isinstance(choice, TokenizerRef) else await visit.tokenizer(choice)
        except WorkbenchError as error:
            offline = isinstance(error, HubUnreachableError)
            problems.append(notice(error.message, "warn" if offline else "bad"))
            return visit.shelf.find(SHIPPED_PAIR[1]) if offline and stand_in else None

    async def row(ref: TokenizerRef) -> SplitRow | None:
        try:
            rows: list[SplitRow] = await visit.at_once(workflow, request([ref]), attrgetter("rows"), key=ref)
            _sound.append(ref)
            return rows[0]
        except WorkbenchError as error:
            problems.append(notice(Message("" if ref.name in str(error) else f"{ref.name}: ", error.message), "bad"))
            return None

    try:
        wanted = distinct_choices(choices)
    except WorkbenchError as error:
        return block(notice(error.message, "bad"))
    refs = with_distinct_names(filter(None, await asyncio.gather(*map(find, wanted))))
    if view := await _drawn_by_one_worker(visit, refs, workflow, request(refs)):
        return block(view, *problems)
    rows = list(filter(None, await asyncio.gather(*map(row, refs))))
    return block(token_view(rows) if rows else "", *problems)


async def _drawn_by_one_worker(
    visit: Visit, refs: Sequence[TokenizerRef], workflow: Callable[[Asked, Progress], Splits], request: Asked
) -> Markup | None:
    """The cheap way, for tokenizers that have each worked alone. After a failure, each is tried alone again."""
    if not 0 < len(refs) <= _MOST_IN_ONE_WORKER or not all(ref in _sound for ref in refs):
        return None
    try:
        return await visit.at_once(workflow, request, splits_view, key=tuple(refs))
    except WorkbenchError:
        return None


@cache
def opening_view(settings: Settings, names: Sequence[str] = SHIPPED_PAIR, text: str = OPENING_TEXT) -> Markup:
    """PagePart of the page itself, so that it is there before any worker or the Hub has answered."""
    folders = shipped_tokenizers(settings)
    if missing := set(names) - set(folders):
        raise WorkbenchError(f"{min(missing)} is missing from {settings.shipped_folder}. Run `make shipped`.")
    return block(token_view([split_row(load(folders[name]), text) for name in names]))
