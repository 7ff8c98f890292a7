"""What an extension is asked to add."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tokenizer_lib.errors import RecipeError, Setting
from tokenizer_lib.options import Option, option

if TYPE_CHECKING:
    from tokenizer_lib.tokenizer import Tokenizer

NEW_TOKENS = 500
GROUP = "New tokens"


@dataclass(frozen=True, kw_only=True)
class ExtensionRequest:
    new_tokens: int = option(
        NEW_TOKENS,
        Option("New tokens", "How many to take from the corpus or the other tokenizer. Terms come on top.", "N", GROUP),
    )
    terms: Sequence[str] = option(
        (), Option("Terms, one a line", "A word that must be one token.", "WORD", GROUP, flag="--term", repeated=True)
    )
    from_tokenizer: "Tokenizer | None" = option(
        None, Option("Other tokenizer", "Take them from this tokenizer's entries.", "TOKENIZER", GROUP, flag="--from")
    )
    without: Sequence[str] = option(
        (), Option("Struck out", "Strike a token out. The next best takes its place.", "TOKEN", GROUP, repeated=True)
    )
    without_exactly: Sequence[str] = option(
        (),
        Option(
            "Struck out exactly", "The same, but not its twin with a space before it.", "TOKEN", GROUP, repeated=True
        ),
    )
    merges_only: bool = option(
        False, Option("Merges only", "For BPE: no whole-word entries, which some formats cannot hold.", group=GROUP)
    )

    def __post_init__(self) -> None:
        number = self.new_tokens
        if isinstance(number, bool) or not hasattr(number, "__index__") or number < 0:
            raise RecipeError(Setting("new_tokens"), f" is {number!r}. Give a whole number, such as {NEW_TOKENS}.")
        if self.from_tokenizer is not None:
            check_is_tokenizer(self.from_tokenizer, "from_tokenizer")
        terms = (term.strip() for term in _texts(self.terms, "terms"))
        object.__setattr__(self, "new_tokens", int(number))
        object.__setattr__(self, "terms", tuple(dict.fromkeys(filter(None, terms))))
        for name in ("without", "without_exactly"):
            object.__setattr__(self, name, tuple(dict.fromkeys(filter(None, _texts(getattr(self, name), name)))))


def check_is_tokenizer(given: object, name: str) -> None:
    from tokenizer_lib.tokenizer import Tokenizer  # late, because --help imports this module

    if not isinstance(given, Tokenizer):
        raise RecipeError(f"{name} is a {type(given).__name__}, not a Tokenizer. Open one with load() first.")


def _texts(given: object, name: str) -> list[str]:
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise RecipeError(f"{name} is one {type(given).__name__}. Give a list of texts.")
    texts = list(given)
    for text in texts:
        if not isinstance(text, str) or text != text.encode(errors="replace").decode():
            raise RecipeError(f"{name} holds {text!r}, which is not Unicode text. Remove it.")
    return texts
