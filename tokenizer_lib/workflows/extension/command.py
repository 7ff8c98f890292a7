"""The command that repeats an extension."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tokenizer_lib.adapting.extension.request import ExtensionRequest
from tokenizer_lib.workflows.command import command_line
from tokenizer_lib.workflows.training import DEFAULT_HOLDOUT


class Sources(NamedTuple):
    """How a command names what the workflow is handed as objects."""

    base: str
    out: str
    from_tokenizer: str | None = None
    terms_file: str | None = None
    """A file that holds all of the terms. Without one, they are spelt out."""


def extension_command(sources: Sources, corpus: Sequence[str], request: ExtensionRequest, holdout: float) -> str:
    """``corpus`` is the words that read it, if there is one."""
    words = ["extend", sources.base, *corpus]
    if corpus or sources.from_tokenizer:
        words += ["--new-tokens", str(request.new_tokens)]
    words += ["--terms", sources.terms_file] if sources.terms_file else _repeated("--term", request.terms)
    words += ["--from", sources.from_tokenizer] if sources.from_tokenizer else []
    words += _repeated("--without", request.without)
    words += ["--merges-only"] if request.merges_only else []
    words += ["--holdout", str(holdout)] if holdout != DEFAULT_HOLDOUT else []
    return command_line(*words, "--out", sources.out)


def _repeated(flag: str, values: Iterable[str]) -> list[str]:
    return [word for value in values for word in (flag, value)]
