"""What a handler works with: one visitor's files, and the workers that do things for them."""

import asyncio
import hashlib
import secrets
import shutil
import weakref
from collections.abc import Awaitable, Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from tokenizer_lib.errors import LimitError, WorkbenchError
from tokenizer_lib.hub import download
from tokenizer_lib.hub.names import HubId, parse_hub_id
from tokenizer_lib.jobs import Job, JobQueue
from tokenizer_lib.progress import Progress
from tokenizer_lib.tokenizer.naming import distinct_names
from tokenizer_lib.web.server import work
from tokenizer_lib.web.server.site import Site
from tokenizer_lib.web.server.workspace import RANDOM_NAME, load, store
from tokenizer_lib.web.state.corpora import CorpusInput, ReadCorpus, read_and_store, read_small
from tokenizer_lib.web.state.results import StoredResult
from tokenizer_lib.web.state.shelf import Shelf
from tokenizer_lib.web.state.sources import CorpusRef, TokenizerRef
from tokenizer_lib.web.state.tokenizer_uploads import convert_in_place
from tokenizer_lib.web.state.uploads import Uploads
from tokenizer_lib.workflows.repeat import command_line
from tokenizer_lib.workflows.result import Request
from tokenizer_lib.workflows.sources import Place

T = TypeVar("T")
Asked = TypeVar("Asked", bound=Request)
Found = TypeVar("Found")

MOST_TOKENIZERS = 6

# The page's script sends these as headers, which are not logged.
KEY_HEADER = "x-workbench-visitor"
TOKEN_HEADER = "x-workbench-hub-token"
ADDRESS_HEADER = "x-workbench-page"

_POLL_SECONDS = 0.03
_RECENT_SECONDS = 2
_SECONDS_BETWEEN_HUB_CHECKS = 60

_being_read: weakref.WeakValueDictionary[Path, asyncio.Lock] = weakref.WeakValueDictionary()


class Visit:
    """Made for each event. ``event`` has the ``action`` and ``value`` of a button, and the ``result`` it stands in.

    ``caller`` tells apart those who call the API, and so have no key.
    """

    def __init__(
        self,
        site: Site,
        headers: Mapping[str, str],
        *,
        signed_in: str | None = None,
        event: Mapping[str, Any] | None = None,
        caller: Hashable = None,
    ) -> None:
        self.site = site
        self.settings = site.settings
        key = headers.get(KEY_HEADER, "")
        self.known = bool(RANDOM_NAME.fullmatch(key))
        """False for a caller of the API, whose workspace lasts for one call."""
        self.workspace = site.workspaces.of(key if self.known else secrets.token_hex(16))
        self._asker = self.workspace.folder.name if self.known else caller
        self.shelf = Shelf(site.settings, self.workspace)
        self.uploads = Uploads(self.workspace)
        self.token = headers.get(TOKEN_HEADER) or signed_in
        self.event = dict(event or {})
        self.page_address = headers.get(ADDRESS_HEADER, "")
        self.request: Request | None = None
        """Set it before a job, and a refusal for size, time or memory will offer its command."""
        self.job: Job[Any] | None = None
        self.stage = "Starting"
        self.new_result: StoredResult | None = None
        self._scratch: list[Path] = []

    # Work

    async def carry_out(
        self,
        workflow: Callable[[Asked, Progress], Found],
        request: Asked,
        draw: Callable[[Found], T],
        *,
        download: Place | None = None,
    ) -> T:
        """Run a workflow as a job, and return its result as ``draw`` shows it."""
        self.request = request
        folder = download.path if download else None
        return await self._run_in(self.site.jobs, work.carry_out, workflow, request, draw, folder)

    async def at_once(
        self, workflow: Callable[[Asked, Progress], Found], request: Asked, draw: Callable[[Found], T], *, key: Hashable
    ) -> T:
        """The same for a workflow that is quick enough to run while someone types."""
        return await self.live(work.carry_out, workflow, request, draw, key=key)

    async def read(self, task: Callable[..., T], *args: Any) -> T:
        """Open what was uploaded or fetched in a capped worker, which never waits behind a training."""
        return await self._run_in(self.site.reads, task, *args)

    async def _run_in(self, queue: JobQueue, task: Callable[..., T], *args: Any) -> T:
        job = queue.submit(task, *args, asker=self._asker)
        try:
            while not job.status.finished:
                self.job = self.job or job  # a handler may wait for several at once
                await asyncio.sleep(_POLL_SECONDS)
            return job.result()
        finally:
            job.cancel()
            if self.job is job:
                self.job = None

    async def live(self, task: Callable[..., T], *args: Any, key: Hashable = None) -> T:
        """Run a quick task in a worker that keeps tokenizers open. ``key`` is the tokenizer that it uses."""
        result: T = await self.site.live.acall(task, *args, key=key, asker=self._asker)
        return result

    def check_typed(self, text: str | None, command: str = "tokenizer-workbench show TOKENIZER --text - < FILE") -> str:
        if not isinstance(text, str | None):
            raise WorkbenchError("That is not text. Reload the page and type it again.")
        most = self.settings.limits.typed_characters
        if len(text or "") > most:
            raise LimitError(
                f"That is {len(text or ''):,} characters, and this page takes {most:,}. "
                f"On your own machine, run: {command}"
            )
        return text or ""

    def check_form(self, form: Mapping[str, object], command: str) -> None:
        """Every text box of a form. ``command`` is the one whose options they are."""
        for value in form.values():
            if isinstance(value, str):
                self.check_typed(value, command_line(command, "--help"))

    def check_vocab_size(self, size: int) -> None:
        if size > self.settings.limits.vocab_size:
            raise LimitError(f"This page makes up to {self.settings.limits.vocab_size:,} entries, not {size:,}.")

    # Inputs

    async def tokenizer(self, choice: object) -> TokenizerRef:
        """What a tokenizer picker holds: a name on the shelf, or else a Hub id."""
        if not isinstance(choice, str) or not choice.strip():
            raise WorkbenchError("Choose a tokenizer, or type a Hub id such as openai-community/gpt2.")
        if found := self.shelf.find(choice):
            return found
        self.shelf.refuse_if_gone(choice)
        return await self._from_hub(parse_hub_id(choice))

    async def tokenizers(self, choices: Iterable[object] | None) -> list[TokenizerRef]:
        """One to six, each under a name of its own."""
        return with_distinct_names(await asyncio.gather(*map(self.tokenizer, distinct_choices(choices))))

    async def read_corpus(self, source: CorpusInput, options: dict[str, Any]) -> ReadCorpus:
        """Each source is read once with the same options. Whoever asks meanwhile waits for that reading."""
        self.request, limits = source, self.settings.limits
        if not source.files and not source.dataset:
            return await self.live(read_small, source, options, limits)
        key = hashlib.sha256(repr((source, sorted(options.items()))).encode(errors="replace")).hexdigest()
        note = self.workspace.folder / "readings" / f"{key}.pickle"
        self.stage = "Reading the corpus"
        async with _being_read.setdefault(note, asyncio.Lock()):
            read: ReadCorpus | None = load(note)
            if read is None:
                folder = self.discard_afterwards(self.workspace.new_folder("readings"))
                read = await self.read(read_and_store, source, options, folder, limits, self.token)
                store(note, read)
                self.keep(folder)
        return read

    def corpora_read(self) -> list[CorpusRef]:
        readings = map(load, (self.workspace.folder / "readings").glob("*.pickle"))
        return [read.ref for read in readings if read]

    def uploaded(self, box: object) -> list[Path]:
        """The files of an upload box, in the order of their names. There are none if nothing was dropped in it."""
        if not isinstance(box, dict):
            return []
        return self.uploads.whole(box.get("id"), str(box.get("names"))[:200]).files

    def made_from(self, result_id: object) -> Any:
        """What a result carries, or None if it is not here."""
        result = StoredResult.find(self.workspace, result_id)
        return result.made_from if result else None

    # Outputs

    @property
    def result(self) -> StoredResult:
        """The result that this run is making. A run that never asks for it leaves nothing behind."""
        if self.new_result is None:
            self.new_result = StoredResult.new(self.workspace, self.event.get("run"))
        return self.new_result

    def scratch(self) -> Path:
        """An empty folder for a task to write into. It is deleted when the handler ends."""
        return self.discard_afterwards(self.workspace.new_folder("scratch"))

    def place(self, name: str) -> Place:
        """Where a workflow is to write what the visitor will download as ``name``."""
        return Place(self.scratch() / name, name)

    def discard_afterwards(self, folder: Path) -> Path:
        self._scratch.append(folder)
        return folder

    def keep(self, folder: Path) -> None:
        """Take back ``discard_afterwards``, now that the work in the folder has succeeded."""
        self._scratch.remove(folder)

    async def attend(self, handling: Awaitable[T]) -> T:
        """Await a handler, and clear up after it."""
        try:
            return await handling
        except LimitError as error:
            raise self.with_local_command(error) from None
        finally:
            for folder in self._scratch:
                shutil.rmtree(folder, ignore_errors=True)

    def with_local_command(self, error: WorkbenchError) -> WorkbenchError:
        if isinstance(error, LimitError) and self.request and "tokenizer-workbench " not in str(error):
            return LimitError(error.message, f" On your own machine, run: {self.request.command}")
        return error

    async def _from_hub(self, hub_id: HubId) -> TokenizerRef:
        """A job always gets today's revision. Typing cannot wait for the Hub, or even the cache, at every key."""
        is_job = "run" in self.event
        if is_job or (ref := self.site.fetcher.recent.get(hub_id)) is None:
            ref = await self._fetched(hub_id, max_age=0 if is_job else _SECONDS_BETWEEN_HUB_CHECKS)
            if not ref.path.is_relative_to(self.workspace.folder):
                self.site.fetcher.recent[hub_id] = ref
                asyncio.get_running_loop().call_later(_RECENT_SECONDS, self.site.fetcher.recent.pop, hub_id, None)
        return ref

    async def _fetched(self, hub_id: HubId, max_age: float) -> TokenizerRef:
        # What a visitor's token opens stays in their workspace.
        needs_token = self.token and self.known and not download.already_fetched(hub_id)
        token, cache = (self.token, self.workspace.folder / "hub") if needs_token else (None, None)
        fetched = download.already_fetched(hub_id, token=token, cache=cache, max_age=max_age)
        if not fetched:
            self.stage = f"Fetching {hub_id}"
            if cache:
                await asyncio.to_thread(self.site.workspaces.reserve, self.workspace)
            try:
                fetched = await self.site.fetcher.fetch(hub_id, token, cache)
            except LimitError as error:
                command = command_line("show", hub_id, "--text", "Hello")
                raise LimitError(error.message, f" On your own machine, run: {command}") from None
        folder = fetched.quick_folder or await self.read(convert_in_place, fetched.folder, hub_id.name)
        return TokenizerRef(hub_id.name, str(hub_id), folder, hub_id=hub_id, hub_commit=fetched.commit)


def distinct_choices(choices: Iterable[object] | None) -> list[str | TokenizerRef]:
    distinct = list(dict.fromkeys(one if isinstance(one, TokenizerRef) else str(one) for one in choices or ()))
    if not distinct:
        raise WorkbenchError("Choose a tokenizer, or type a Hub id such as openai-community/gpt2.")
    if len(distinct) > MOST_TOKENIZERS:
        raise LimitError(
            f"The page compares up to {MOST_TOKENIZERS} tokenizers. Remove some, "
            "or on your own machine run: tokenizer-workbench compare TOKENIZER... --corpus FILE"
        )
    return distinct


def with_distinct_names(refs: Iterable[TokenizerRef]) -> list[TokenizerRef]:
    distinct = list(dict.fromkeys(refs))
    names = distinct_names([ref.name for ref in distinct], [ref.argument for ref in distinct])
    return [replace(ref, name=name) for ref, name in zip(distinct, names, strict=True)]
