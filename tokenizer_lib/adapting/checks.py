"""Checks of what extending and trimming are handed. ``--help`` imports this module, so it loads no heavy library."""

from collections.abc import Iterable
from typing import Any

from tokenizer_lib.errors import RecipeError, Setting


def check_is_tokenizer(given: object, name: str) -> None:
    from tokenizer_lib.tokenizer import Tokenizer

    if not isinstance(given, Tokenizer):
        raise RecipeError(f"{name} is a {type(given).__name__}, not a Tokenizer. Open one with load() first.")


def check_steps(steps: Any, name: str) -> None:
    if steps is not None and (isinstance(steps, bool) or not hasattr(steps, "__index__") or steps < 0):
        raise RecipeError(Setting(name), f" is {steps!r}. Give a whole number, such as 600, or 0 for no training.")


def checked_texts(given: object, name: str) -> list[str]:
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise RecipeError(f"{name} is one {type(given).__name__}. Give a list of texts.")
    texts = list(given)
    for text in texts:
        if not isinstance(text, str) or text != text.encode(errors="replace").decode():
            raise RecipeError(f"{name} holds {text!r}, which is not Unicode text. Remove it.")
    return texts
