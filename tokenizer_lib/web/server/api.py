"""Typed endpoints for programs: ``split`` and ``compare``."""

import asyncio
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import gradio as gr
from gradio.data_classes import JsonData
from gradio.events import api
from pydantic import model_serializer

from tokenizer_lib.corpus import as_corpus
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.render.for_programs import packed_row_json, score_records
from tokenizer_lib.web.server.site import Site
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.compare import run_compare
from tokenizer_lib.workflows.requests.judging import CompareRequest, SplitRequest
from tokenizer_lib.workflows.sources import GivenCorpus
from tokenizer_lib.workflows.split import run_split


class _PackedRow(JsonData):
    """Unpacked only to be sent. Gradio would walk a plain row for seconds on the event loop, and keep it in memory."""

    root: Any

    @model_serializer
    def unpacked(self) -> Any:
        return json.loads(zlib.decompress(self.root))


def add_endpoints(site: Site) -> None:
    async def split(text: str, tokenizers: list[str], special_as_text: bool = False) -> list[dict[str, Any]]:
        """Split a text with up to six tokenizers, each a Hub id or the name of a shipped one."""
        visit = Visit(site, {})
        with _as_api_error():
            _check_strings(text=[text], tokenizers=tokenizers)
            visit.check_typed(text)
            calls = (
                visit.at_once(run_split, SplitRequest([ref], text, bool(special_as_text)), packed_row_json, key=ref)
                for ref in await visit.tokenizers(tokenizers)
            )
            return cast(list[dict[str, Any]], [_PackedRow(row) for row in await asyncio.gather(*calls)])

    async def compare(texts: list[str], tokenizers: list[str]) -> list[dict[str, Any]]:
        """Score up to six tokenizers on some texts. The best comes first."""
        visit = Visit(site, {})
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
