"""Why a recipe is refused."""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral

from tokenizer_lib.errors import RecipeError, Setting
from tokenizer_lib.recipe.chat_markers import markers_in
from tokenizer_lib.recipe.fields import UNICODE_FORMS, RecipeFields
from tokenizer_lib.recipe.kinds import BY_PATTERN, KINDS, MARKING_SPACES, SPLITTINGS, kinds_that
from tokenizer_lib.recipe.own_pattern import check_pattern
from tokenizer_lib.recipe.templates import parse_template
from tokenizer_lib.wording import counted, listed

LARGEST_VOCABULARY = 2**24
MOST_RESERVED = 10_000
MOST_DOCUMENTS = 100  # counting keeps so many hashes for each word
LONGEST_TOKEN = 512  # the most that SentencePiece accepts

_SWITCHES = ("lowercase", "strip_accents", "bert_cleanup", "split_digits", "merge_across_spaces", "byte_fallback")
_BYTE_STAND_INS = re.compile("[!-~¡-¬®-Ń]+")


def check_recipe(recipe: RecipeFields) -> None:
    _check_values(recipe)
    _check_borrowed(recipe)
    _check_special_tokens(recipe)
    _check_chat_template(recipe)
    _check_pattern(recipe)
    _check_splitting(recipe)
    _check_learning(recipe)
    _check_sentencepiece(recipe)
    _check_size(recipe)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise RecipeError(f"There is no {name} {value!r}. Pick {listed(choices, 'or')}.")


def checked_min_documents(number: object) -> int:
    if isinstance(number, bool) or not isinstance(number, Integral) or not 1 <= int(number) <= MOST_DOCUMENTS:
        raise RecipeError(
            Setting("min_documents"), f" is {number!r}. Give a whole number from 1 (no rule) to {MOST_DOCUMENTS}."
        )
    return int(number)


def can_be_special(token: str) -> bool:
    return len(token) >= 2 and not re.search(r"[\s\0\ud800-\udfff]|^<0x[0-9A-F]{2}>$", token)


def check_field_names(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"Its fields are {listed(known)}."
            raise RecipeError(f"A recipe has no field {name!r}. {hint}")


def as_special_tokens(given: object, field: str = "special_tokens") -> tuple[str, ...]:
    if not isinstance(given, list | tuple) or not all(isinstance(token, str) for token in given):
        raise RecipeError(Setting(field), f" is {given!r}. Give a list such as ['<unk>', '<pad>'].")
    return tuple(given)


def as_replacements(given: object) -> tuple[tuple[str, str], ...]:
    pairs = list(given.items()) if isinstance(given, Mapping) else given
    if not isinstance(pairs, list | tuple) or not all(_is_replacement(pair) for pair in pairs):
        raise RecipeError(
            Setting("replacements"), f" is {given!r}. Give pairs of some text and what it becomes: [('--', '-')]."
        )
    return tuple((old, new) for old, new in pairs)


def _is_replacement(pair: object) -> bool:
    return (
        isinstance(pair, list | tuple)
        and [type(text) for text in pair] == [str, str]
        and pair[0] != ""
        and not re.search("[\ud800-\udfff]", "".join(pair))
    )


def _check_values(recipe: RecipeFields) -> None:
    ranges = {
        "vocab_size": (1, LARGEST_VOCABULARY),
        "min_frequency": (0, 2**62),
        "max_token_length": (2, LONGEST_TOKEN),
        "reserved": (0, MOST_RESERVED),
    }
    for name, (lowest, highest) in ranges.items():
        value = getattr(recipe, name)
        if type(value) is not int or not lowest <= value <= highest:
            bounds = f"of {lowest} or more" if name == "min_frequency" else f"from {lowest} to {highest:,}"
            raise RecipeError(Setting(name), f" is {value!r}. Give a whole number {bounds}.")
    checked_min_documents(recipe.min_documents)
    for name in (*_SWITCHES, "phrases_only", "plain_lines"):
        if not isinstance(getattr(recipe, name), bool):
            raise RecipeError(Setting(name), f" is {getattr(recipe, name)!r}. Give true or false.")
    coverage = recipe.character_coverage
    if not isinstance(coverage, int | float) or not 0 < coverage <= 1:
        raise RecipeError(
            Setting("character_coverage"), f" is {coverage!r}. Give a share above 0 and up to 1, such as 0.9995."
        )
    if recipe.pattern is None:
        check_choice("splitting", recipe.splitting, SPLITTINGS)
    if recipe.unicode_form is not None:
        check_choice("Unicode form", recipe.unicode_form, UNICODE_FORMS)


def _check_special_tokens(recipe: RecipeFields) -> None:
    tokens, kind = recipe.special_tokens, recipe.traits
    whole, seen = set(recipe.whole_tokens), set()
    for token in recipe.added_tokens:
        what = "whole token" if token in whole else "special token"
        if not can_be_special(token):
            raise RecipeError(
                f"{token!r} cannot be a {what}: it would be mistaken for ordinary text. "
                "Use two or more characters and no spaces, as in <sep>."
            )
        if recipe.like is None and re.search(r"[>\]],($|[<\[])", token):
            raise RecipeError(
                f"{token!r} would be one {what}, comma and all. Put only spaces between them: '<unk> <pad>'."
            )
        if recipe.like is None and kind.byte_level and not token.isascii() and _BYTE_STAND_INS.fullmatch(token):
            raise RecipeError(
                f"{kind.name} would decode the {what} {token} wrongly, as it spells bytes with those letters. "
                f"Write it in ASCII, or pick {kind.in_characters}."
            )
        if token in seen:
            raise RecipeError(f"The {what} {token} is listed twice. List it once.")
        seen.add(token)
    for role, token in recipe.roles.assigned().items():
        if token not in tokens:
            raise RecipeError(f"The {role} token {token} is not among the special tokens. Add it to them.")
    if not kind.byte_level and recipe.roles.unk is None:
        raise RecipeError(
            f"{recipe.kind} needs a special token for unknown text. Add <unk> or [UNK], or give one the role unk."
        )
    parse_template(str(recipe.template), tokens)
    parse_template(str(recipe.pair_template), tokens, pair=True)


def _check_chat_template(recipe: RecipeFields) -> None:
    template = recipe.chat_template
    if template is None:
        return
    if not isinstance(template, str) or not ("{{" in template or "{%" in template):
        raise RecipeError(
            Setting("chat_template"),
            f" is {repr(template)[:60]}, which is no template. "
            "Give chatml, or the text of a Jinja template, not its file's name.",
        )
    if lacking := [marker for marker in markers_in(template) if marker not in recipe.added_tokens]:
        raise RecipeError(
            f"The chat template writes {listed(lacking)}, which would be split like ordinary text. List each under ",
            Setting("special_tokens"),
            ", or change ",
            Setting("chat_template"),
            ".",
        )


def _check_pattern(recipe: RecipeFields) -> None:
    if recipe.pattern is None:
        return
    check_pattern(recipe.pattern)
    if not recipe.traits.takes_pattern:
        raise RecipeError(
            f"{recipe.kind} cannot cut words by a pattern of yours. Pick {kinds_that(lambda kind: kind.takes_pattern)}."
        )
    if recipe.splitting != BY_PATTERN:
        raise RecipeError(Setting("pattern"), " and ", Setting("splitting"), " both say where words end. Give one.")


def _check_borrowed(recipe: RecipeFields) -> None:
    if recipe.like is None:
        return
    source, theirs = recipe.like.source, str(recipe.like.part("fields").get("kind"))
    # Kinds that spell words in plain characters can stand in for each other.
    plain = [
        kind.name
        for kind in KINDS.values()
        if not (kind.byte_level or kind.word_marks or kind.sentencepiece or kind.baseline)
    ]
    kinds = plain if theirs in plain and not recipe.like.word_marks else [theirs]
    if theirs in KINDS and KINDS[theirs].sentencepiece:
        kinds = [*(kind.name for kind in KINDS.values() if kind.sentencepiece), *plain]
    if recipe.kind not in kinds:
        raise RecipeError(
            f"The pipeline of {source} cannot spell a {recipe.kind} vocabulary. Pick {listed(kinds, 'or')}."
        )
    if recipe.splitting != recipe.traits.splittings[0]:
        left_out = "splitting" if recipe.pattern is None else "pattern"
        raise RecipeError(f"The pipeline of {source} splits words by its own rule. Leave the {left_out} out.")
    if recipe.byte_fallback and recipe.traits.byte_fallback and recipe.like.word_marks:
        raise RecipeError(f"{source} marks the edges of words, which bytes cannot do. Switch byte fallback off.")


def _check_splitting(recipe: RecipeFields) -> None:
    allowed = recipe.traits.splittings
    if recipe.splitting not in (*allowed, BY_PATTERN):
        if recipe.traits.sentencepiece:
            reason = "SentencePiece splits words by its own rule"
        elif recipe.splitting == "albert":
            reason = "that is for a Unigram under ALBERT's class"
        elif recipe.traits.continuation_prefix:
            reason = "it keeps spaces in the tokens, while WordPiece puts one between all words when it decodes"
        elif recipe.splitting == "bert":
            able = kinds_that(lambda kind: kind.word_marks)
            reason = f"it throws the spaces away, and only {able} marks where a word goes on"
        else:
            reason = "a byte-level vocabulary has its own way to spell a space"
        raise RecipeError(
            f"{recipe.kind} cannot use {recipe.splitting} splitting: {reason}. Pick {listed(allowed, 'or')}."
        )
    if recipe.whole_tokens and recipe.splitting in MARKING_SPACES:
        raise RecipeError(
            f"{recipe.kind} marks the start of a text with a space, and would put one after each whole token too. "
            "Pick bpe, or a splitting such as o200k."
        )
    if recipe.merge_across_spaces and recipe.traits.phrases:
        raise RecipeError(f"{recipe.kind} always spans words. Leave ", Setting("merge_across_spaces"), " off.")
    if recipe.merge_across_spaces and not recipe.traits.merges_across_spaces:
        raise RecipeError(
            f"{recipe.kind} learns from single words, so it cannot merge across spaces. "
            f"Pick {kinds_that(lambda kind: kind.merges_across_spaces or kind.phrases)}."
        )


def _check_learning(recipe: RecipeFields) -> None:
    kind = recipe.traits
    if kind.byte_level and recipe.byte_fallback:
        raise RecipeError(
            f"{kind.name} already has an entry for every byte, so it needs no byte fallback. Switch it off."
        )
    if kind.byte_level and recipe.character_coverage < 1:
        raise RecipeError(
            f"{kind.name} spells every character in bytes, so character coverage does not apply. "
            f"Leave it at 1, or pick {kind.in_characters}."
        )
    if recipe.byte_fallback and not kind.byte_fallback:
        able = kinds_that(lambda other: other.byte_fallback and other.learns_from_counts)
        raise RecipeError(f"{kind.title} cannot fall back to bytes. Switch that off, or pick {able}.")
    if recipe.min_frequency > 1 and not kind.has_min_frequency:
        raise RecipeError(f"{kind.title} has no minimum frequency. Leave it at 0, or pick {kind.alternative}.")


def _check_sentencepiece(recipe: RecipeFields) -> None:
    if not recipe.traits.sentencepiece:
        return
    for place, (old, new) in enumerate(recipe.replacements):
        for later, _ in recipe.replacements[place + 1 :]:
            if set(later) & set(old + new) or (not new and len(later) > 1):
                raise RecipeError(
                    f"A SentencePiece model makes all its replacements at once, but replacing {old!r} can change "
                    f"where {later!r} is found. Keep one of them, or pick {recipe.traits.alternative}."
                )


def _check_size(recipe: RecipeFields) -> None:
    specials = counted(len(recipe.added_tokens), "special or whole token" if recipe.whole_tokens else "special token")
    if recipe.traits.byte_level:
        least = 256 * 2 ** len(recipe.like.word_marks if recipe.like else ())
        forms = " in each of their forms" if least > 256 else ""
        what, parts = "A byte-level vocabulary", f"256 bytes{forms} and {specials}"
        fix = f"Raise the size, or pick {recipe.traits.in_characters} without byte fallback."
    elif recipe.byte_fallback:
        what, least, parts = "A vocabulary with byte fallback", 257, f"256 bytes, a space and {specials}"
        fix = "Raise the size, or switch byte fallback off."
    else:
        what, least, parts, fix = "This vocabulary", 2, f"2 characters and {specials}", "Raise the size."
    least += len(recipe.added_tokens)
    if recipe.vocab_size < least:
        raise RecipeError(
            f"{what} needs at least {least:,} entries ({parts}), but {recipe.vocab_size:,} were asked for. {fix}"
        )
