"""Tokenizers as commands take them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from tokenizer_lib.tokenizer import Tokenizer

_FORMS = "A Hub id (with @revision, or its URL), a folder, a tokenizer.json or a SentencePiece .model."

TokenizerArgument = Annotated[str, typer.Argument(metavar="TOKENIZER", help=_FORMS, show_default=False)]
TokenizersArgument = Annotated[list[str], typer.Argument(metavar="TOKENIZER...", help=_FORMS, show_default=False)]


def load_all(sources: Sequence[str]) -> dict[str, "Tokenizer"]:
    """Each under its short name, or as it was typed where two would share one."""
    from tokenizer_lib.tokenizer import load

    loaded = {source: load(source) for source in dict.fromkeys(sources)}
    names = [tokenizer.name for tokenizer in loaded.values()]
    return {one.name if names.count(one.name) == 1 else source: one for source, one in loaded.items()}
