"""Typed endpoints for programs: ``split`` and ``compare``."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import gradio as gr
from gradio.events import api

from tokenizer_lib.corpus import as_corpus
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.render.for_programs import row_json, score_records
from tokenizer_lib.web.server.gradio_internals import api_caller
from tokenizer_lib.web.server.site import Site
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.compare import run_compare
from tokenizer_lib.workflows.requests.judging import CompareRequest, SplitRequest
from tokenizer_lib.workflows.sources import GivenCorpus
from tokenizer_lib.workflows.split import run_split


def add_endpoints(site: Site) -> None:
    async def split(text: str, tokenizers: list[str], special_as_text: bool = False) -> list[dict[str, Any]]:
        """Split a text with up to six tokenizers, each a Hub id or the name of a shipped one."""
        visit = Visit(site, {}, caller=api_caller())
        with _as_api_error():
            _check_strings(text=[text], tokenizers=tokenizers)
            visit.check_typed(text)
            calls = (
                visit.at_once(run_split, SplitRequest([ref], text, bool(special_as_text)), row_json, key=ref)
                for ref in await visit.tokenizers(tokenizers)
            )
            rows = b"[%b]" % b",".join(await asyncio.gather(*calls))
            return cast(list[dict[str, Any]], site.answers.ticket_for(rows))

    async def compare(texts: list[str], tokenizers: list[str]) -> list[dict[str, Any]]:
        """Score up to six tokenizers on some texts. The best comes first."""
        visit = Visit(site, {}, caller=api_caller())
        with _as_api_error():
            _check_strings(texts=texts, tokenizers=tokenizers)
            visit.check_typed("\n".join(texts), "tokenizer-workbench compare TOKENIZER... --corpus FILE")
            request = CompareRequest(await visit.tokenizers(tokenizers), GivenCorpus(as_corpus(texts)), explain=False)
            return await visit.carry_out(run_compare, request, score_records)

    api(split, api_name="split", concurrency_limit=8)
    api(compare, api_name="compare", concurrency_limit=2)


def _check_strings(**lists: object) -> None:
    """Gradio publishes the types, but checks none."""
    for name, given in lists.items():
        if not isinstance(given, list) or not all(isinstance(item, str) for item in given):
            raise WorkbenchError(f"{name} must be {'a string' if name == 'text' else 'a list of strings'}.")


@contextmanager
def _as_api_error() -> Iterator[None]:
    try:
        yield
    except WorkbenchError as error:
        raise gr.Error(str(error), print_exception=False) from error
