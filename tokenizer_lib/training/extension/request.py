"""What an extension is asked to add."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tokenizer_lib.errors import RecipeError
from tokenizer_lib.tokenizer import Tokenizer

NEW_TOKENS = 500


@dataclass(frozen=True, kw_only=True)
class ExtensionRequest:
    new_tokens: int = NEW_TOKENS
    """How many to take from the corpus or from the other tokenizer. Terms come on top."""
    terms: Sequence[str] = ()
    from_tokenizer: Tokenizer | None = None
    without: Sequence[str] = ()
    """Tokens that are struck out. The next best take their places."""
    merges_only: bool = False

    def __post_init__(self) -> None:
        number = self.new_tokens
        if isinstance(number, bool) or not hasattr(number, "__index__") or number < 0:
            raise RecipeError(f"The number of new tokens is {number!r}. Give a whole number, such as {NEW_TOKENS}.")
        if self.from_tokenizer is not None:
            check_is_tokenizer(self.from_tokenizer, "from_tokenizer")
        terms = (term.strip() for term in _texts(self.terms, "terms"))
        object.__setattr__(self, "new_tokens", int(number))
        object.__setattr__(self, "terms", tuple(dict.fromkeys(filter(None, terms))))
        object.__setattr__(self, "without", tuple(dict.fromkeys(filter(None, _texts(self.without, "without")))))


def check_is_tokenizer(given: object, name: str) -> None:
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
