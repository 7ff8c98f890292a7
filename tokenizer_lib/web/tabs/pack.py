"""The Pack tab: a corpus as token files, or two aligned files as shards."""

import asyncio
import shutil
from typing import Any

from tokenizer_lib.hub.names import DEFAULT_RIVAL
from tokenizer_lib.options import options_of
from tokenizer_lib.packing.token_files.options import TokenFileOptions
from tokenizer_lib.render.parts.html import block, button_row, lead
from tokenizer_lib.render.token_files import token_files_view
from tokenizer_lib.web.components.corpus_picker import CorpusPicker, corpus_from
from tokenizer_lib.web.components.form import control, given_in
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.new_tokenizer import offer_newest
from tokenizer_lib.web.components.tokenizer_picker import tokenizer_picker, tokenizer_upload
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.parts import area, card, fold, row, side_by_side
from tokenizer_lib.web.server.work import as_one_file
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.web.tabs.pack_parallel import parallel_text_view
from tokenizer_lib.workflows.requests.writing import TokenizeRequest
from tokenizer_lib.workflows.tokenize import run_tokenize

_INVITATION = (
    "Turn a corpus into files of ids for training a language model.",
    "Choose the corpus and the tokenizer, and press Write token files. EOS follows each document.",
)
_OPTIONS = options_of(TokenFileOptions)
_FORMATS = [("bin, for nanoGPT", "bin"), ("Megatron", "megatron"), ("Parquet, for datasets", "parquet")]


def build(page: Page) -> None:
    page.tabs(
        "pack", {"Token files": lambda: _token_files_view(page), "Parallel text": lambda: parallel_text_view(page)}
    )


def _token_files_view(page: Page) -> None:
    def option(name: str, **look: Any) -> dict[str, Any]:
        return {name: control(_OPTIONS[name], elem_id=f"tokens-{name}", **look)}

    with side_by_side() as (left, right):
        with left:
            corpus = CorpusPicker(page, "tokens")
            with card():
                with row():
                    tokenizer = tokenizer_picker(
                        page, "Tokenizer", DEFAULT_RIVAL, info=None, elem_id="tokens-tokenizer"
                    )
                    options = option("format", choices=_FORMATS)
                with row("tw-folds"):
                    tokenizer_upload(page, tokenizer)
                    with fold("More options"):
                        options |= option("validation", step=0.001) | option("bos")
                        options |= option("eos_token") | option("part_tokens") | option("context_length")
                        options |= option("markers_as_tokens") | option("despite_checks")
            job = JobButton(page, "tokens", "Write token files")
        with right:
            result = area("tokens-result", block(lead(*_INVITATION)))

    async def write(visit: Visit, form: dict[str, Any]) -> Updates:
        visit.check_form(form["options"], "tokenize")
        chosen, out = TokenFileOptions.of(given_in(form["options"], _OPTIONS)), visit.place("tokens")
        ref, text = await visit.tokenizer(form["tokenizer"]), await corpus_from(visit, form["corpus"])
        request = TokenizeRequest(ref, text, out, chosen, visit.settings.limits)
        view = await visit.carry_out(run_tokenize, request, token_files_view, download=out)
        archive = as_one_file(out.path)
        await asyncio.to_thread(shutil.rmtree, out.path)
        await asyncio.to_thread(visit.site.workspaces.reserve, visit.workspace)
        link = visit.result.download(archive, archive.name, "Download the token files", primary=True)
        return {result: block(view.lead, button_row(link), view.details)}

    job.runs(write, {"tokenizer": tokenizer, "corpus": corpus.form, "options": options}, [result])
    offer_newest(page, tokenizer)
