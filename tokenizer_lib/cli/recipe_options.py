"""A flag for every field of a recipe. A flag that is left out keeps the value of the starting point."""

import contextlib
import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from tokenizer_lib.cli.groups import option
from tokenizer_lib.errors import RecipeError
from tokenizer_lib.recipe import KINDS, SPLITTINGS, UNICODE_FORMS
from tokenizer_lib.recipe.presets import PRESETS
from tokenizer_lib.recipe.roles import USUAL_NAMES
from tokenizer_lib.wording import listed

if TYPE_CHECKING:
    from tokenizer_lib.recipe import Recipe

_MAIN, _SPECIAL, _TEXT, _LEARNING = "Recipe", "Recipe: special tokens", "Recipe: text", "Recipe: learning"


def _switch(panel: str, name: str, help_text: str) -> Any:
    return option(panel, f"--{name}/--no-{name}", None, help_text)


@dataclass(frozen=True)
class RecipeOptions:
    kind: Annotated[str | None, option(_MAIN, "--kind", "KIND", f"{listed(KINDS, 'or')}. Default: bpe.")] = None
    vocab_size: Annotated[int | None, option(_MAIN, "--vocab-size", "N", "The most entries. Default: 8000.")] = None
    preset: Annotated[str | None, option(_MAIN, "--preset", "NAME", f"Start from {listed(PRESETS, 'or')}.")] = None
    recipe: Annotated[
        Path | None, option(_MAIN, "--recipe", "FILE", "Start from a recipe's JSON, or a saved tokenizer's folder.")
    ] = None
    like: Annotated[
        str | None, option(_MAIN, "--like", "TOKENIZER", "Start from the pipeline of any tokenizer, such as gpt2.")
    ] = None

    special_tokens: Annotated[
        str | None, option(_SPECIAL, "--special-tokens", "TOKENS", "In the order of their ids: `'<unk> <pad>'`.")
    ] = None
    role: Annotated[
        list[str] | None,
        option(_SPECIAL, "--role", "ROLE=TOKEN", f"As in `'pad=<p>'`, for {listed(USUAL_NAMES, 'or')}. Repeatable."),
    ] = None
    template: Annotated[str | None, option(_SPECIAL, "--template", "TEXT", "Such as `'<s> A </s>'`.")] = None
    pair_template: Annotated[
        str | None, option(_SPECIAL, "--pair-template", "TEXT", "Such as `'<s> A </s> B </s>'`.")
    ] = None

    replace: Annotated[
        list[str] | None,
        option(_TEXT, "--replace", "OLD=>NEW", "Replace literal text first. Repeatable; `none` clears a preset's."),
    ] = None
    unicode_form: Annotated[
        str | None, option(_TEXT, "--unicode-form", "FORM", f"{listed([*UNICODE_FORMS, 'none'], 'or')}.")
    ] = None
    lowercase: Annotated[bool | None, _switch(_TEXT, "lowercase", "Turn capitals into small letters.")] = None
    strip_accents: Annotated[bool | None, _switch(_TEXT, "strip-accents", "Turn é into e.")] = None
    bert_cleanup: Annotated[
        bool | None, _switch(_TEXT, "bert-cleanup", "Drop control characters and space out Chinese, as BERT does.")
    ] = None
    splitting: Annotated[
        str | None, option(_TEXT, "--splitting", "RULE", f"Where words end: {listed(SPLITTINGS, 'or')}.")
    ] = None
    split_digits: Annotated[bool | None, _switch(_TEXT, "split-digits", "Give each digit a token.")] = None
    merge_across_spaces: Annotated[
        bool | None, _switch(_TEXT, "merge-across-spaces", "Let a SentencePiece token span words.")
    ] = None

    min_frequency: Annotated[
        int | None, option(_LEARNING, "--min-frequency", "N", "Learn nothing that occurs less often.")
    ] = None
    max_token_length: Annotated[
        int | None, option(_LEARNING, "--max-token-length", "N", "In bytes for bpe, else in characters.")
    ] = None
    character_coverage: Annotated[
        float | None,
        option(_LEARNING, "--character-coverage", "SHARE", "Below 1, the rarest characters get no entry."),
    ] = None
    byte_fallback: Annotated[
        bool | None, _switch(_LEARNING, "byte-fallback", "Spell a character without an entry in bytes.")
    ] = None

    def build(self) -> "Recipe":
        from tokenizer_lib.training.starting_recipe import choose_recipe

        return choose_recipe(**self.given())

    @property
    def chooses_special_tokens(self) -> bool:
        starts = (self.preset, self.recipe, self.like)
        return any(
            one is not None for one in (*starts, self.special_tokens, self.role, self.template, self.pair_template)
        )

    def given(self) -> dict[str, Any]:
        """The flags that were given, as arguments of ``train``."""
        given = {field.name: value for field in fields(self) if (value := getattr(self, field.name)) is not None}
        if self.special_tokens is not None:
            given["special_tokens"] = self.special_tokens.split()
        if self.unicode_form is not None:
            given["unicode_form"] = None if self.unicode_form.lower() == "none" else self.unicode_form.upper()
        if roles := given.pop("role", None):
            given["roles"] = dict(map(_role, roles))
        if replacements := given.pop("replace", None):
            given["replacements"] = [_replacement(pair) for pair in replacements if pair != "none"]
        return given


def _role(given: str) -> tuple[str, str | None]:
    role, equals, token = given.partition("=")
    if not equals or role not in USUAL_NAMES:
        raise RecipeError(f"--role is {given!r}. Give one of {listed(USUAL_NAMES, 'or')} and its token: 'pad=<p>'.")
    return role, token or None


def _replacement(given: str) -> tuple[str, str]:
    """``a=>b``, or the JSON ``["=>", "⇒"]`` for text that holds an arrow or cannot be typed."""
    with contextlib.suppress(ValueError):
        if isinstance(pair := json.loads(given), list) and len(pair) == 2:
            return pair[0], pair[1]
    old, arrow, new = given.partition("=>")
    if not arrow:
        raise RecipeError(f"--replace is {given!r}. Give some text and what it becomes, as in '--=>-'.")
    return old, new
