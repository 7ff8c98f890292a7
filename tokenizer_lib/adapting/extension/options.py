"""What an extension is to add."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from tokenizer_lib.adapting.checks import checked_texts
from tokenizer_lib.errors import RecipeError, Setting
from tokenizer_lib.options import Option, option
from tokenizer_lib.recipe.checks import checked_min_documents
from tokenizer_lib.recipe.fields import MIN_DOCUMENTS, RecipeFields
from tokenizer_lib.recipe.roles import USUAL_NAMES
from tokenizer_lib.wording import listed

if TYPE_CHECKING:
    from tokenizer_lib.tokenizer import Tokenizer

NEW_TOKENS = 500
GROUP, _SPECIAL = "New tokens", "Special tokens"
_LONGEST_NAME = 100

Pairs = Mapping[str, str] | Sequence[tuple[str, str]]


def _words(typed: Iterable[str]) -> list[str]:
    return " ".join(typed).split()


def _pairs_option(name: str, label: str, help_text: str, metavar: str, flag: str, example: str) -> Any:
    def parse(typed: Iterable[str]) -> list[tuple[str, str]]:
        pairs = [word.partition("=") for word in _words(typed)]
        if wrong := [pair for pair in pairs if not all(pair)]:
            raise RecipeError(Setting(name), f" is {''.join(wrong[0])[:60]!r}. Give {metavar}, such as {example!r}.")
        return [(left, right) for left, _, right in pairs]

    def spell(pairs: Pairs) -> list[str]:
        return [f"{left}={right}" for left, right in dict(pairs).items()]

    declared = Option(
        label, help_text, metavar, _SPECIAL, flag, example=example, repeated=True, parse=parse, spell=spell
    )
    return option((), declared)


@dataclass(frozen=True, kw_only=True)
class ExtensionOptions:
    """The keywords of ``extend``."""

    new_tokens: int = option(
        NEW_TOKENS,
        Option("New tokens", "How many tokens to add, not counting terms and special tokens.", "N", GROUP),
    )
    terms: Sequence[str] = option(
        (), Option("Terms, one a line", "A word that must be one token.", "WORD", GROUP, flag="--term", repeated=True)
    )
    from_tokenizer: "Tokenizer | None" = option(
        None, Option("Other tokenizer", "Take the new tokens from this tokenizer.", "TOKENIZER", GROUP, flag="--from")
    )
    without: Sequence[str] = option(
        (),
        Option("Struck out", "Never add this token, with or without a leading space.", "TOKEN", GROUP, repeated=True),
    )
    without_exactly: Sequence[str] = option(
        (),
        Option(
            "Struck out exactly", "Never add this token, in this exact spelling only.", "TOKEN", GROUP, repeated=True
        ),
    )
    merges_only: bool | None = option(
        None,
        Option(
            "Merges only",
            "For BPE: only tokens that merges build, so that llama.cpp and the model's own class give the same ids. "
            "Automatic is on, unless the base has whole-word entries itself.",
            group=GROUP,
            unset="automatic",
            negatable=True,
        ),
    )
    min_documents: int = option(RecipeFields.min_documents, replace(MIN_DOCUMENTS, group=GROUP))
    special_tokens: Sequence[str] = option(
        (),
        Option(
            "Special tokens",
            "Add these, each under a new id.",
            "TOKENS",
            _SPECIAL,
            example="<|tool_call|>",
            repeated=True,
            parse=_words,
        ),
    )
    roles: Pairs = _pairs_option(
        "roles", "Roles", f"The token for {listed(USUAL_NAMES, 'or')}.", "ROLE=TOKEN", "--role", "pad=<|pad|>"
    )
    rename: Pairs = _pairs_option(
        "rename",
        "Rename reserved tokens",
        "Name a reserved token, which keeps its id.",
        "OLD=NEW",
        "--rename",
        "<|reserved_0|>=<|tool_call|>",
    )

    def __post_init__(self) -> None:
        number = self.new_tokens
        if isinstance(number, bool) or not hasattr(number, "__index__") or number < 0:
            raise RecipeError(Setting("new_tokens"), f" is {number!r}. Give a whole number, such as {NEW_TOKENS}.")
        object.__setattr__(self, "min_documents", checked_min_documents(self.min_documents))
        terms = (term.strip() for term in checked_texts(self.terms, "terms"))
        object.__setattr__(self, "new_tokens", int(number))
        object.__setattr__(self, "terms", tuple(dict.fromkeys(filter(None, terms))))
        for name in ("without", "without_exactly"):
            struck = filter(None, checked_texts(getattr(self, name), name))
            object.__setattr__(self, name, tuple(dict.fromkeys(struck)))
        self._check_special_tokens()

    @property
    def all_special_tokens(self) -> tuple[str, ...]:
        """Those that are added, renamed or given a role."""
        named = (token for _, token in (*dict(self.rename).items(), *dict(self.roles).items()))
        return tuple(dict.fromkeys([*self.special_tokens, *named]))

    def _check_special_tokens(self) -> None:
        object.__setattr__(self, "special_tokens", tuple(checked_texts(self.special_tokens, "special_tokens")))
        for name in ("roles", "rename"):
            object.__setattr__(self, name, _checked_pairs(getattr(self, name), name))
        roles, rename = dict(self.roles), dict(self.rename)
        if strangers := [role for role in roles if role not in USUAL_NAMES]:
            raise RecipeError(f"There is no role {strangers[0][:40]}. The roles are {listed(USUAL_NAMES)}.")
        for token in self.all_special_tokens:
            if not 1 < len(token) <= _LONGEST_NAME or " " in token or not token.isprintable():
                raise RecipeError(
                    f"{token[:60]!r} cannot be a special token. Give 2 to {_LONGEST_NAME} printable characters "
                    "without a space, such as <|tool_call|>."
                )
            if token in rename:
                raise RecipeError(f"{token!r} is renamed, so it cannot also be kept. Use its new name.")
        if len(set(rename.values())) < len(rename):
            raise RecipeError(Setting("rename"), " gives two tokens the same name. Give each its own.")


def _checked_pairs(given: Any, name: str) -> tuple[tuple[str, str], ...]:
    try:
        table = dict(given)
    except (TypeError, ValueError):
        raise RecipeError(f"{name} is a {type(given).__name__}. Give a dict of texts.") from None
    return tuple(zip(checked_texts(table, name), checked_texts(table.values(), name), strict=True))
