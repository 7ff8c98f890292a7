"""The Extend view: a base and what to add to it on the left; verdict, splits, curve and new tokens on the right."""

from dataclasses import dataclass, replace
from typing import Any

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.hub.names import DEFAULT_RIVAL
from tokenizer_lib.options import options_of
from tokenizer_lib.render.extension import extension_view
from tokenizer_lib.render.parts.html import block, button_row
from tokenizer_lib.web.components.corpus_picker import CorpusPicker, corpus_from
from tokenizer_lib.web.components.form import ask_about_ordinary_words, control, given_in
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.new_tokenizer import NewTokenizer, Outcome, inspect_button
from tokenizer_lib.web.components.result import about
from tokenizer_lib.web.components.tokenizer_picker import tokenizer_picker, tokenizer_upload
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.parts import card, column, fold, row, side_by_side, ticks
from tokenizer_lib.web.state.sources import TokenizerRef
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.wording import counted, listed
from tokenizer_lib.workflows.extend.run import run_extend
from tokenizer_lib.workflows.repeat import folder_name
from tokenizer_lib.workflows.requests.adapting import ExtensionRequest

_INVITATION = (
    "Keep your model's tokenizer, and add the words that it splits worst.",
    "Choose the tokenizer, drop in your text or try a sample, and press Extend. Every old id stays as it is.",
)
_OPTIONS = options_of(ExtensionRequest)
# page.css shows the controls of each source only while it is ticked.
_SOURCES = [
    ("A corpus", "corpus"),
    ("My terms", "terms"),
    ("Another tokenizer", "lender"),
    ("Special tokens", "special"),
]
_SPECIAL = {name: _OPTIONS[name] for name in ("special_tokens", "roles", "rename")}
_MORE = {name: _OPTIONS[name] for name in ("merges_only", "min_documents")}
_MOST_TERMS_IN_A_COMMAND = 20


@dataclass(frozen=True)
class _Extended:
    """What a result carries."""

    request: ExtensionRequest
    made: NewTokenizer
    token_texts: dict[int, str]


class ExtendView:
    def __init__(self, page: Page) -> None:
        self._page = page
        with side_by_side() as (left, right):
            with left, column(elem_id="extend-form"):
                self._draw_form(page)
            with right:
                self.outcome = Outcome(page, "extend", _INVITATION)
        self.job.runs(self._extend, self.form, self.outcome.areas)
        self.job.acts(self._strike_or_restore, "strike", "restore")
        self.outcome.splits_beside(self.job, self.form["base"])
        self.outcome.wire_buttons()
        page.shared["extend.take"] = self._take

    def _draw_form(self, page: Page) -> None:
        form: dict[str, Any] = {}
        with card():
            with row("tw-wide-first"):
                label = "Tokenizer to extend, or any Hub id"
                form["base"] = tokenizer_picker(page, label, DEFAULT_RIVAL, info=None, elem_id="extend-base")
                with column("tw-if-corpus tw-if-lender"):
                    form["new_tokens"] = control(_OPTIONS["new_tokens"], "extend-number")
            tokenizer_upload(page, form["base"])
            form["sources"] = ticks("extend-sources", "Take new tokens from", ["corpus"], _SOURCES)
            with column("tw-if-terms"):
                about_terms = "Each becomes one token."
                form["terms"] = control(_OPTIONS["terms"], info=about_terms, lines=4, elem_id="extend-terms")
            with column("tw-if-lender"):
                label, about_lender = _OPTIONS["from_tokenizer"].label, "With a corpus, only entries that shorten it."
                form["lender"] = tokenizer_picker(page, label, "", info=about_lender, elem_id="extend-lender")
                tokenizer_upload(page, form["lender"])
            with column("tw-if-special"):
                for name, option in _SPECIAL.items():
                    form[name] = control(option, elem_id=f"extend-{name.replace('_', '-')}")
        with column("tw-if-corpus"):
            self.corpus = CorpusPicker(page, "extend")
        with fold("More options"):
            for name, option in _MORE.items():
                form[name] = control(option, info=option.help, elem_id=f"extend-{name.replace('_', '-')}")
            form["holdout"] = control(_OPTIONS["holdout"], "extend-holdout")
        self.job = JobButton(page, "extend", "Extend")
        self.form = {**form, "corpus": self.corpus.form}

    def _take(self, base: str, corpus_form: dict[str, Any]) -> Updates:
        """Open the tab on what another one hands over."""
        chosen = {self.form["base"]: base, self.form["sources"]: ["corpus"]}
        return {**chosen, **self.corpus.showing(corpus_form), **self._page.go_to("adapt", "extend")}

    async def _extend(self, visit: Visit, form: dict[str, Any]) -> Updates:
        if not (sources := set(form["sources"] or ())):
            raise WorkbenchError("Tick at least one box under “Take new tokens from”.")
        typed = visit.check_typed(form["terms"], "tokenizer-workbench extend BASE --terms FILE --out DIR")
        if "terms" in sources and not typed.strip():
            raise WorkbenchError("There are no terms yet. Type one on each line, or untick “My terms”.")
        visit.check_form({name: form[name] for name in _SPECIAL}, "extend")
        special = given_in(form, _SPECIAL) if "special" in sources else {}
        if "special" in sources and not any(special.values()):
            raise WorkbenchError("There are no special tokens yet. Type one, or untick “Special tokens”.")
        if sources & {"corpus", "lender"} and form["new_tokens"] is None:
            raise WorkbenchError("Give a number under “New tokens”, such as 500.")
        base = await visit.tokenizer(form["base"])
        lender = await visit.tokenizer(form["lender"]) if "lender" in sources else None
        corpus = await corpus_from(visit, form["corpus"]) if "corpus" in sources else None
        shown: _Extended | None = visit.made_from(visit.event.get("result"))
        same_task = shown and (shown.request.base, shown.request.corpus) == (base, corpus)
        request = ExtensionRequest(
            base=base,
            corpus=corpus,
            lender=lender,
            new_tokens=form["new_tokens"] if corpus or lender else ExtensionRequest.new_tokens,
            terms=typed.splitlines() if "terms" in sources else (),
            # What the result on show lists as struck out stays so, for as long as the task is the same.
            without_exactly=shown.request.without_exactly if shown and same_task else (),
            holdout=form["holdout"] or 0.0,
            **given_in(form, _MORE),
            **special,
        )
        if len(request.terms) > _MOST_TERMS_IN_A_COMMAND:
            request = replace(request, terms_file="terms.txt")
        ask_about_ordinary_words(visit, request.all_special_tokens, "My terms")
        return await self._carry_out(visit, request)

    async def _strike_or_restore(self, visit: Visit, shown: _Extended) -> Updates:
        numbers, request = visit.event.get("value", "").split(","), shown.request
        if visit.event.get("action") == "restore":
            struck = [token for place, token in enumerate(request.without_exactly) if str(place) not in numbers]
        elif ticked := [text for token_id, text in shown.token_texts.items() if str(token_id) in numbers]:
            struck = [*request.without_exactly, *ticked]
        else:
            raise WorkbenchError("No token is ticked. Tick those to strike out, in the table's first column.")
        return await self._carry_out(visit, replace(request, without_exactly=struck))

    async def _carry_out(self, visit: Visit, request: ExtensionRequest) -> Updates:
        visit.request, base, terms = request, request.base, request.terms
        assert isinstance(base, TokenizerRef)
        visit.check_vocab_size(request.new_tokens)
        out = visit.place(folder_name(f"{base.name}-extended"))
        made, view = await NewTokenizer.made_by(visit, run_extend, replace(request, out=out), extension_view, out)
        visit.result.carry(_Extended(request, made, view.token_texts))

        links = [made.download, visit.result.download(view.table, "new-tokens.csv", "New tokens as CSV")]
        if request.terms_file:
            lines = "".join(f"{term}\n" for term in terms).encode()
            links.append(visit.result.download(lines, request.terms_file, f"{request.terms_file} for the command"))
        taken_from = [str(source.name) for source in (request.corpus, request.lender) if source]
        taken_from += [counted(len(terms), "term")] if terms else []
        if special := set(request.all_special_tokens) - set(request.without_exactly):
            taken_from.append(counted(len(special), "special token"))
        label = "Held-out text" if view.held_out else "An example"
        return {
            self.outcome.verdict: block(
                about(made.ref.name, f"from {listed(taken_from)}"),
                view.verdict,
                button_row(*links, inspect_button()),
            ),
            self.outcome.details: block(view.details),
            **self.outcome.example(view.example, label),
        }
