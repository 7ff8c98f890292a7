"""The fields of a recipe, and how each is typed on the command line and on the page."""

import contextlib
import functools
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from tokenizer_lib.errors import RecipeError, Setting
from tokenizer_lib.options import Option, option
from tokenizer_lib.recipe.borrowed import BorrowedPipeline
from tokenizer_lib.recipe.chat_markers import CHATML, CHATML_TEMPLATE
from tokenizer_lib.recipe.kinds import KINDS, SPLITTINGS, Kind, Splitting
from tokenizer_lib.recipe.roles import USUAL_NAMES, Roles
from tokenizer_lib.wording import listed

UnicodeForm = Literal["NFC", "NFD", "NFKC"]
UNICODE_FORMS: tuple[UnicodeForm, ...] = get_args(UnicodeForm)

_MAIN, _SPECIAL, _TEXT, _LEARNING = "Recipe", "Recipe: special tokens", "Recipe: text", "Recipe: learning"
_NONE = "none"

MIN_DOCUMENTS = Option(
    "Minimum documents",
    "An entry of over four characters must occur in so many documents, which keeps rare names and keys out. "
    "1 switches that off.",
    "N",
    _LEARNING,
)


def _parse_roles(typed: Iterable[str]) -> dict[str, str | None]:
    """``["pad=<p> bos="]`` is ``{"pad": "<p>", "bos": None}``."""
    roles = {}
    for word in " ".join(typed).split():
        role, equals, token = word.partition("=")
        if not equals or role not in USUAL_NAMES:
            raise RecipeError(
                Setting("roles"),
                f" is {word[:60]!r}. Give one of {listed(USUAL_NAMES, 'or')} and its token: 'pad=<p>'.",
            )
        roles[role] = token or None
    return roles


def _spell_roles(roles: Mapping[str, str | None]) -> list[str]:
    return [f"{role}={token or ''}" for role, token in roles.items()]


def _parse_replacements(typed: Iterable[str]) -> list[tuple[str, str]]:
    return [_parse_replacement(one) for one in typed if one != _NONE]


def _parse_replacement(typed: str) -> tuple[str, str]:
    """``a=>b``, or the JSON ``["=>", "⇒"]`` for text that holds an arrow or cannot be typed."""
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(pair := json.loads(typed), list) and len(pair) == 2:
            return pair[0], pair[1]
    old, arrow, new = typed.partition("=>")
    if not arrow:
        raise RecipeError(
            Setting("replacements"), f" is {typed[:60]!r}. Give some text and what it becomes, as in '--=>-'."
        )
    return old, new


def _spell_replacements(pairs: Iterable[tuple[str, str]]) -> list[str]:
    typed = []
    for old, new in pairs:
        plain = f"{old}=>{new}"
        is_clear = plain.isprintable() and "=>" not in old and not plain.startswith("[")
        typed.append(plain if is_clear else json.dumps([old, new]))
    return typed or [_NONE]


def _none_or_text(typed: str) -> str | None:
    return None if typed == _NONE else typed


@functools.lru_cache(maxsize=8)
def _spare_tokens(count: int) -> tuple[str, ...]:
    return tuple(f"<|reserved_{number}|>" for number in range(count))


def _switch(label: str, help_text: str) -> Any:
    return option(False, Option(label, help_text, group=_TEXT, negatable=True))


@dataclass(frozen=True, kw_only=True)
class RecipeFields:
    """A field that is None follows from the kind. ``Recipe`` fills those in, and checks the whole."""

    kind: str = option("bpe", Option("Kind", "The tokenizer algorithm.", "KIND", _MAIN, choices=KINDS))
    vocab_size: int = option(
        8000, Option("Vocabulary size", "The most entries (ids), counting special tokens and bytes.", "N", _MAIN)
    )
    special_tokens: tuple[str, ...] = option(
        None,
        Option(
            "Special tokens",
            "They take the first ids, in this order.",
            "TOKENS",
            _SPECIAL,
            example="<unk> <pad>",
            unset="the kind's own",
            parse=str.split,
            spell=" ".join,
        ),
    )
    reserved: int = option(
        0, Option("Reserved tokens", "Keep this many ids for special tokens that you name later.", "N", _SPECIAL)
    )
    whole_tokens: tuple[str, ...] = option(
        (),
        Option(
            "Whole tokens",
            "Always one token each, but not special, so decoding never drops them.",
            "TOKENS",
            _SPECIAL,
            example="<think> </think>",
            parse=lambda typed: () if typed == _NONE else typed.split(),
            spell=lambda tokens: " ".join(tokens) or _NONE,
        ),
    )
    roles: Roles = option(
        None,
        Option(
            "Roles",
            f"Which special token is {listed(USUAL_NAMES, 'or')}, if its name is not a usual one.",
            "ROLE=TOKEN",
            _SPECIAL,
            flag="--role",
            example="pad=<p>",
            unset="by their usual names",
            repeated=True,
            parse=_parse_roles,
            spell=_spell_roles,
        ),
    )
    template: str = option(
        None,
        Option(
            "Input template",
            "The special tokens that go around every encoded text, which A stands for. This is no chat template.",
            "TEXT",
            _SPECIAL,
            flag="--input-template",
            example="<s> A </s>",
            unset="the kind's own",
        ),
    )
    pair_template: str = option(
        None,
        Option(
            "Pair template",
            "The input template for two texts, A and B.",
            "TEXT",
            _SPECIAL,
            example="<s> A </s> B </s>",
            unset="like the input template",
        ),
    )
    chat_template: str | None = option(
        None,
        Option(
            "Chat template",
            f"How a conversation is written out: `{CHATML}`, or the text of a Jinja template.",
            "TEXT",
            _SPECIAL,
            example=CHATML,
            unset=_NONE,
            parse=_none_or_text,
            spell=lambda template: CHATML if template == CHATML_TEMPLATE else template or _NONE,
        ),
    )

    replacements: tuple[tuple[str, str], ...] = option(
        (),
        Option(
            "Replacements",
            "Replace literal text before any other step. `none` removes a preset's replacements.",
            "OLD=>NEW",
            _TEXT,
            flag="--replace",
            example="old=>new",
            repeated=True,
            parse=_parse_replacements,
            spell=_spell_replacements,
        ),
    )
    unicode_form: UnicodeForm | None = option(
        None,
        Option(
            "Unicode form",
            "The Unicode normalisation to apply.",
            "FORM",
            _TEXT,
            choices=UNICODE_FORMS,
            unset=_NONE,
            parse=lambda typed: None if typed.lower() == _NONE else typed.upper(),
            spell=lambda form: form or _NONE,
        ),
    )
    lowercase: bool = _switch("Lowercase", "Turn capitals into small letters.")
    strip_accents: bool = _switch("Strip accents", "Turn é into e.")
    bert_cleanup: bool = _switch("BERT's clean-up", "Drop control characters and space out Chinese, as BERT does.")

    splitting: Splitting = option(
        None,
        Option("Word splitting", "How text is cut into words.", "RULE", _TEXT, choices=SPLITTINGS, unset="automatic"),
    )
    pattern: str | None = option(
        None,
        Option(
            "Own pattern",
            "A regular expression in place of the splitting. Each match is a word, and so is the text between two.",
            "REGEX",
            _TEXT,
            example=r"\[[^\]]+\]|Br|Cl|.",
            parse=_none_or_text,
            spell=lambda pattern: pattern or _NONE,
        ),
    )
    split_digits: bool = _switch("Single digits", "Give each digit a token.")
    merge_across_spaces: bool = _switch("Merge across spaces", "Let a SentencePiece token span words.")

    min_frequency: int = option(0, Option("Minimum frequency", "Learn nothing that occurs less often.", "N", _LEARNING))
    min_documents: int = option(3, MIN_DOCUMENTS)
    phrases_only: bool = option(
        False,
        Option(
            "For phrases only",
            "Hold only superword phrases to the minimum, as a recipe that was saved before 0.2 does.",
            group=_LEARNING,
            negatable=True,
        ),
    )
    plain_lines: bool = option(
        False,
        Option(
            "Plain lines",
            "Keep no line ends and know no separators unless asked to, as a recipe that was saved before 0.2 does.",
            group=_LEARNING,
            negatable=True,
        ),
    )
    max_token_length: int = option(
        None,
        Option(
            "Longest token", "In bytes for bpe and superwords, else in characters.", "N", _LEARNING, unset="automatic"
        ),
    )
    character_coverage: float = option(
        1.0, Option("Character coverage", "Below 1, the rarest characters get no entry.", "SHARE", _LEARNING)
    )
    byte_fallback: bool = option(
        None,
        Option(
            "Byte fallback",
            "Spell a character without an entry in bytes.",
            group=_LEARNING,
            unset="automatic",
            negatable=True,
        ),
    )

    like: BorrowedPipeline | None = None
    """A pretrained tokenizer's stages, in place of ``splitting``. The recipe's own normalisation comes before them."""

    @property
    def traits(self) -> Kind:
        """What its kind can do."""
        return KINDS[self.kind]

    @property
    def documents_for_words(self) -> int:
        """How many documents a long entry within a word must occur in."""
        return 1 if self.phrases_only or self.traits.lists_characters else self.min_documents

    @property
    def all_special_tokens(self) -> tuple[str, ...]:
        """The named ones, and then the spare ones: ``<|reserved_0|>`` and so on."""
        return self.special_tokens + _spare_tokens(self.reserved)

    @property
    def added_tokens(self) -> tuple[str, ...]:
        """All that is matched in the text before the model sees it. They take the first ids and are never learnt."""
        return self.all_special_tokens + self.whole_tokens

    @property
    def word_marks(self) -> dict[str, str]:
        return self.traits.word_marks if self.like is None else self.like.word_marks
