"""The Trim view: a base, a size and what to keep on the left; verdict, splits and curve on the right."""

from dataclasses import dataclass, replace
from typing import Any

from tokenizer_lib.adapting.trimming.request import TrimOptions
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.hub.names import DEFAULT_RIVAL
from tokenizer_lib.options import options_of
from tokenizer_lib.render.parts.html import block, button_row
from tokenizer_lib.render.trimming import trim_view
from tokenizer_lib.web.components.corpus_picker import CorpusPicker, corpus_from
from tokenizer_lib.web.components.form import control
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.new_tokenizer import NewTokenizer, Outcome, inspect_button
from tokenizer_lib.web.components.result import about
from tokenizer_lib.web.components.tokenizer_picker import tokenizer_picker, tokenizer_upload
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.parts import card, column, fold, row, side_by_side, ticks
from tokenizer_lib.web.state.sources import TokenizerRef
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.wording import listed
from tokenizer_lib.workflows.repeat import folder_name
from tokenizer_lib.workflows.requests.adapting import TrimRequest
from tokenizer_lib.workflows.sources import Place
from tokenizer_lib.workflows.trim.run import run_trim

_INVITATION = (
    "Make your model smaller by keeping only the entries that your text needs.",
    "Choose the tokenizer and a size, drop in your text or try a sample, and press Trim.",
)
_OPTIONS = options_of(TrimOptions, TrimRequest)
_FIRST_SIZE = 16_000
# page.css shows the controls of each source only while it is ticked.
_SOURCES = [("What a corpus needs", "corpus"), ("Whole scripts", "scripts")]


@dataclass(frozen=True)
class _Trimmed:
    """What a result carries."""

    request: TrimRequest
    made: NewTokenizer


class TrimView:
    def __init__(self, page: Page) -> None:
        with side_by_side() as (left, right):
            with left, column(elem_id="trim-form"):
                self._draw_form(page)
            with right:
                self.outcome = Outcome(page, "trim", _INVITATION)
        self.job.runs(self._trim, self.form, self.outcome.areas)
        self.job.acts(self._take_size, "size")
        self.outcome.splits_beside(self.job, self.form["base"])
        self.outcome.wire_buttons()

    def _draw_form(self, page: Page) -> None:
        form: dict[str, Any] = {}
        with card():
            with row("tw-wide-first"):
                label = "Tokenizer to trim, or any Hub id"
                form["base"] = tokenizer_picker(page, label, DEFAULT_RIVAL, info=None, elem_id="trim-base")
                form["vocab_size"] = control(_OPTIONS["vocab_size"], "trim-size", value=_FIRST_SIZE)
            tokenizer_upload(page, form["base"])
            form["sources"] = ticks("trim-sources", "Keep", ["corpus"], _SOURCES)
            with column("tw-if-scripts"):
                form["scripts"] = control(
                    _OPTIONS["scripts"],
                    info="With a size of 0, every entry of these scripts stays.",
                    placeholder="Such as Latin, Cyrillic, Han",
                    elem_id="trim-scripts",
                )
        with column("tw-if-corpus"):
            corpus = CorpusPicker(page, "trim")
        with fold("More options"):
            form["holdout"] = control(_OPTIONS["holdout"], "trim-holdout")
        self.job = JobButton(page, "trim", "Trim")
        self.form = {**form, "corpus": corpus.form}

    async def _trim(self, visit: Visit, form: dict[str, Any]) -> Updates:
        if not (sources := set(form["sources"] or ())):
            raise WorkbenchError("Tick at least one box under “Keep”.")
        typed = visit.check_typed(form["scripts"], "tokenizer-workbench trim --help") if "scripts" in sources else ""
        if "scripts" in sources and not typed.strip():
            raise WorkbenchError("No script is named yet. Type one such as Latin, or untick “Whole scripts”.")
        options = TrimOptions(vocab_size=form["vocab_size"] or None, scripts=typed.splitlines())
        base = await visit.tokenizer(form["base"])
        corpus = await corpus_from(visit, form["corpus"]) if "corpus" in sources else None
        out = Place.typed(folder_name(f"{base.name}-trimmed"))
        return await self._carry_out(visit, TrimRequest(base, corpus, options, out, form["holdout"] or 0.0))

    async def _take_size(self, visit: Visit, shown: _Trimmed) -> Updates:
        typed = visit.event.get("value", "")
        if not typed.isdecimal():
            raise WorkbenchError("That button names no size. Type one, and press Trim.")
        request = replace(shown.request, options=replace(shown.request.options, vocab_size=int(typed)))
        return {**await self._carry_out(visit, request), self.form["vocab_size"]: int(typed)}

    async def _carry_out(self, visit: Visit, request: TrimRequest) -> Updates:
        base = request.base
        assert isinstance(base, TokenizerRef)
        out = visit.place(request.out.argument)
        made, view = await NewTokenizer.made_by(visit, run_trim, replace(request, out=out), trim_view, out)
        visit.result.carry(_Trimmed(request, made))

        kept_for = [*([request.corpus.name] if request.corpus else []), *request.options.scripts]
        ids = visit.result.download(view.table, "old-ids.csv", "Old ids as CSV")
        label = "Held-out text" if view.held_out else "An example"
        return {
            self.outcome.verdict: block(
                about(made.ref.name, f"for {listed(kept_for)}"),
                view.verdict,
                button_row(made.download, ids, inspect_button()),
            ),
            self.outcome.details: block(view.details),
            **self.outcome.example(view.example, label),
        }
