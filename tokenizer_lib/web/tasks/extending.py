"""Extend for the Extend tab, and draw the result."""

from dataclasses import dataclass, replace
from pathlib import Path

from markupsafe import Markup

from tokenizer_lib.adapting.extension.request import ExtensionRequest
from tokenizer_lib.progress import Progress
from tokenizer_lib.render.extension import extension_details, extension_tokens, extension_verdict, struck_tokens
from tokenizer_lib.render.parts.html import joined
from tokenizer_lib.render.parts.tables import csv_bytes
from tokenizer_lib.web.tasks.refs import CorpusRef, TokenizerRef
from tokenizer_lib.web.tasks.tokenizers import zip_folder
from tokenizer_lib.workflows.command import folder_name
from tokenizer_lib.workflows.extension import Sources, run_extension
from tokenizer_lib.workflows.extension.command import extension_command

_MOST_TERMS_IN_A_COMMAND = 20


@dataclass(frozen=True)
class Order:
    base: TokenizerRef
    corpus: CorpusRef | None
    lender: TokenizerRef | None
    request: ExtensionRequest
    """Without its other tokenizer, which only the worker opens."""
    holdout: float

    @property
    def sources(self) -> Sources:
        terms_file = "terms.txt" if len(self.request.terms) > _MOST_TERMS_IN_A_COMMAND else None
        lender = self.lender.source if self.lender else None
        return Sources(self.base.source, folder_name(f"{self.base.name}-extended"), lender, terms_file)

    @property
    def command(self) -> str:
        return extension_command(self.sources, self.corpus.arguments if self.corpus else (), self.request, self.holdout)


@dataclass(frozen=True)
class Extended:
    folder: Path
    archive: Path
    table: bytes
    token_texts: dict[int, str]
    example: str
    held_out: bool
    verdict: Markup
    details: Markup


def extend(order: Order, scratch: Path, progress: Progress) -> Extended:
    run = run_extension(
        order.base.open(),
        order.corpus.open() if order.corpus else None,
        replace(order.request, from_tokenizer=order.lender.open() if order.lender else None),
        holdout=order.holdout,
        sources=order.sources,
        progress=progress,
    )
    report, folder = replace(run.report, command=order.command), run.tokenizer.save(scratch / "tokenizer")
    return Extended(
        folder=folder,
        archive=zip_folder(folder, scratch / "tokenizer.zip"),
        table=csv_bytes(report.tokens),
        token_texts=report.tokens["token"].to_dict(),
        example=report.example,
        held_out=report.scores is not None and report.scores.held_out,
        verdict=extension_verdict(report),
        details=joined([extension_tokens(report), struck_tokens(order.request.without), extension_details(report)]),
    )
