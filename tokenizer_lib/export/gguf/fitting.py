"""Which of llama.cpp's tokenizers does what ours does, and what to train where none does."""

import unicodedata
from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

from tokenizer_lib.errors import Message, Setting, TokenizerError
from tokenizer_lib.internals import from_json, json_of, stage_steps
from tokenizer_lib.recipe import KINDS, Recipe
from tokenizer_lib.recipe.pipeline import STRETCHES
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.as_sentencepiece import as_sentencepiece
from tokenizer_lib.tokenizer.entries import entry_text
from tokenizer_lib.tokenizer.gguf_names import APPROXIMATE, DIGIT, GPT2, GPT4, QWEN2, QWEN35, SUPERBPE, WORD_RULES
from tokenizer_lib.tokenizer.model_tables import once_per_tokenizer
from tokenizer_lib.wording import listed

# Our cuts, and those of llama.cpp that give the same ids. No superword entry crosses a line end or joins two digits.
_SAME_CUTS: dict[tuple[str, ...], tuple[str, ...]] = {
    (GPT4, DIGIT): (QWEN2,),
    (QWEN2, DIGIT): (QWEN2,),
    (QWEN35, DIGIT): (QWEN35,),
    (STRETCHES, DIGIT): SUPERBPE,
}
_UNCHANGED_TEXT = {
    "replacements": (),
    "unicode_form": None,
    "lowercase": False,
    "strip_accents": False,
    "bert_cleanup": False,
}


class Fit(NamedTuple):
    settings: dict[str, Any]
    """By their keys under ``tokenizer.ggml``: the model, and how text is changed and cut."""
    limits: tuple[str, ...] = ()
    """Where llama.cpp is known to give other ids all the same."""


@once_per_tokenizer
def fit_of(tokenizer: Tokenizer) -> Fit:
    """Raises the reason if there is none."""
    opening, around = tokenizer.layout.opening, tokenizer.layout.special_ids
    if len(opening) > 1 or len(around) - len(opening) > 1:
        raise TokenizerError("llama.cpp puts at most one token before a text and one after it.")
    if tokenizer.model_type == "WordPiece":
        return _as_wordpiece(tokenizer)
    if tokenizer.model_type == "WordLevel" or (tokenizer.spelling.byte_level and tokenizer.model_type != "BPE"):
        raise TokenizerError(f"llama.cpp has no model like that of {tokenizer.kind}.")
    return _as_byte_level(tokenizer) if tokenizer.spelling.byte_level else _as_scored_pieces(tokenizer)


def fit_like_base(tokenizer: Tokenizer, base: dict[str, Any]) -> Fit:
    """Extending and trimming change no cut, so the base's settings hold, even where ``fit_of`` finds none."""
    own = None if gguf_refusal(tokenizer) else fit_of(tokenizer)
    if base["model"] != "gpt2":
        if tokenizer.model_type == "BPE":
            _check_no_whole_words(tokenizer)
        return Fit({}, own.limits if own else ())
    name = base.get("pre") or "default"
    if name == "default" and own:  # converted before there were names
        return own
    if rule := WORD_RULES.get(name):
        equals = [other for other, its_rule in WORD_RULES.items() if its_rule.patterns == rule.patterns]
        name = name if rule.ignore_merges else _with_our_flag(tokenizer, [name, *equals])
    else:
        _check_no_whole_words(tokenizer)
    return Fit({"pre": name}, _byte_level_limits(tokenizer, name))


def nearest_recipe(recipe: Recipe) -> dict[str, Any]:
    """The changes that make a recipe fit."""
    kind = recipe.traits
    if kind.baseline or (kind.byte_level and kind.model != "BPE"):
        kind = next(one for one in KINDS.values() if one.byte_level and one.phrases == kind.phrases)
        recipe, changes = recipe.changed(kind=kind.name), {"kind": kind.name}
    else:
        changes = {}
    wanted: dict[str, Any] = dict(_UNCHANGED_TEXT)
    if kind.continuation_prefix:
        wanted |= dict.fromkeys(("lowercase", "strip_accents", "bert_cleanup"), True)
        wanted |= {"splitting": "bert", "split_digits": False}
    elif kind.phrases:
        wanted["split_digits"] = True
    elif kind.byte_level:
        if changes or recipe.splitting == "o200k":
            wanted["splitting"] = "qwen35"
        elif recipe.splitting not in ("gpt2", "qwen35") or (recipe.splitting == "gpt2" and recipe.split_digits):
            wanted["splitting"] = "gpt4"
    else:
        if kind.sentencepiece and kind.model == "Unigram":
            wanted = {}  # its normalisation is a table, which llama.cpp reads
        wanted["byte_fallback"] = kind.model == "BPE"
        wanted["splitting"] = "metaspace"
    if any(len(side.split()) > 1 for side in f" {recipe.template} ".split(" A ")):
        wanted["template"] = "A"
    return changes | {name: value for name, value in wanted.items() if getattr(recipe, name) != value}


def gguf_refusal(tokenizer: Tokenizer) -> str | None:
    try:
        fit_of(tokenizer)
    except TokenizerError as error:
        recipe = tokenizer.provenance.recipe
        if recipe is None or recipe.like or not (changes := nearest_recipe(recipe)):
            return error.message
        settings = Message.joined(", ", (_spelt(name, value) for name, value in changes.items()))
        return Message(error.message, " For the nearest one that fits, train with ", settings, ".")
    return None


def _spelt(name: str, value: object) -> Message:
    return Message(Setting(name), " set to none") if value is None else Message(Setting(name, value))


def _as_byte_level(tokenizer: Tokenizer) -> Fit:
    if changes := [step["type"] for step in stage_steps(tokenizer.library.normalizer) if step["type"] != "NFC"]:
        raise TokenizerError(
            f"llama.cpp's BPE never changes text, and this one does ({listed(dict.fromkeys(changes))})."
        )
    if tokenizer.spelling.word_end_suffix or tokenizer.spelling.continuation_prefix:
        raise TokenizerError("llama.cpp's BPE does not mark the edges of words, and this one does.")
    cuts = _cuts(tokenizer)
    names = [name for name, rule in WORD_RULES.items() if rule.patterns == _SAME_CUTS.get(cuts, cuts)]
    if not names:
        raise TokenizerError(
            "A GGUF file can only name a pattern of llama.cpp's, and none cuts words as this one does."
        )
    name = _with_our_flag(tokenizer, names)
    if WORD_RULES[name].approximate and (entry := _entry_with_a_mark(tokenizer)):
        raise TokenizerError(f"{APPROXIMATE.format(name=name)} So it would never give entries such as {entry!r}.")
    return Fit({"model": "gpt2", "pre": name}, _byte_level_limits(tokenizer, name))


def _cuts(tokenizer: Tokenizer) -> tuple[str, ...]:
    """The pre-tokenizer as patterns, or none if it does more than cut."""
    cuts = []
    for step in stage_steps(tokenizer.library.pre_tokenizer):
        match step:
            case {"type": "ByteLevel", "add_prefix_space": False}:
                cuts += [GPT2] if step["use_regex"] else []
            case {"type": "Digits", "individual_digits": True}:
                cuts.append(DIGIT)
            case {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated"}:
                cuts.append(pattern)
            case {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Removed", "invert": True}:
                cuts.append(pattern)
            case _:
                return ()
    return tuple(cuts)


def _with_our_flag(tokenizer: Tokenizer, names: list[str]) -> str:
    """A name also sets ``ignore_merges``, which matters only to entries that the merges do not reach."""
    ours = bool(tokenizer.library.model.ignore_merges)
    if name := next((name for name in names if WORD_RULES[name].ignore_merges == ours), None):
        return name
    _check_no_whole_words(tokenizer)
    if entry := _unmerged(tokenizer, tokenizer.get_vocab().values()):
        verb = "does not look" if ours else "looks"
        raise TokenizerError(f"Under this pattern llama.cpp {verb} up words that no merge makes, such as {entry!r}.")
    return names[0]


def _check_no_whole_words(tokenizer: Tokenizer) -> None:
    if tokenizer.library.model.ignore_merges and (entry := _unmerged(tokenizer, tokenizer.provenance.new_token_parts)):
        raise TokenizerError(
            f"llama.cpp would never give its whole-word entries, such as {entry!r}. Extend its base again with ",
            Setting("merges_only", True),
            ".",
        )


def _unmerged(tokenizer: Tokenizer, ids: Iterable[int]) -> str | None:
    """The first of these entries that the merges do not make of its own text."""
    merging = from_json({"model": json_of(tokenizer.library.model) | {"ignore_merges": False}}).model
    ordinary = (token_id for token_id in ids if token_id not in tokenizer.added_tokens)
    cut = (token_id for token_id in ordinary if len(merging.tokenize(tokenizer.id_to_token(token_id))) > 1)
    return next((entry_text(tokenizer, token_id) for token_id in cut), None)


def _entry_with_a_mark(tokenizer: Tokenizer) -> str | None:
    for piece in tokenizer.get_vocab():
        text = tokenizer.spelling.true_bytes(piece).decode(errors="ignore")
        if any(letter.isalpha() and unicodedata.category(mark)[0] == "M" for letter, mark in pairwise(text)):
            return text
    return None


def _byte_level_limits(tokenizer: Tokenizer, name: str) -> tuple[str, ...]:
    limits = [APPROXIMATE.format(name=name)] if name in WORD_RULES and WORD_RULES[name].approximate else []
    if any(step["type"] == "NFC" for step in stage_steps(tokenizer.library.normalizer)):
        limits.append("llama.cpp does not apply NFC, so give it text that is in that form already.")
    return tuple(limits)


def _as_scored_pieces(tokenizer: Tokenizer) -> Fit:
    if (proto := as_sentencepiece(tokenizer)) is None:
        raise TokenizerError(
            "Outside byte-level BPE, llama.cpp only spells spaces as ▁, and this tokenizer changes or cuts text in "
            "other ways, or has no unknown token."
        )
    if any("\0" in piece.piece for piece in proto.pieces):
        raise TokenizerError("llama.cpp cannot hold an entry with a NUL character. Train on text without one.")
    spec, byte_fallback = proto.normalizer_spec, proto.trainer_spec.byte_fallback
    settings = {"pre": "default", "add_space_prefix": spec.add_dummy_prefix}
    limits = []
    if any(step.get("prepend_scheme") == "first" for step in stage_steps(tokenizer.library.pre_tokenizer)):
        limits.append("llama.cpp also adds a space after a special token, and before a text that starts with one.")
    if tokenizer.model_type == "BPE":
        if spec.precompiled_charsmap or spec.remove_extra_whitespaces:
            raise TokenizerError("llama.cpp's BPE never changes text, and this one does.")
        if not byte_fallback:
            raise TokenizerError("llama.cpp's BPE needs byte fallback, or it stops at the first unknown character.")
        _check_no_whole_words(tokenizer)
        return Fit({"model": "llama", **settings}, tuple(limits))
    if byte_fallback:
        raise TokenizerError(
            "llama.cpp's Unigram has no byte fallback, so it would lose what this one spells in bytes."
        )
    settings |= {"remove_extra_whitespaces": spec.remove_extra_whitespaces}
    settings |= {"precompiled_charsmap": spec.precompiled_charsmap}
    limits.append("llama.cpp's Unigram may break a tie the other way, and adds no space to a text of only spaces.")
    return Fit({"model": "t5", **settings}, tuple(limits))


def _as_wordpiece(tokenizer: Tokenizer) -> Fit:
    roles, library = tokenizer.roles, tokenizer.library
    match stage_steps(library.normalizer) + stage_steps(library.pre_tokenizer):
        case [
            {"clean_text": True, "handle_chinese_chars": True, "lowercase": True, "strip_accents": True | None},
            {"type": "BertPreTokenizer"},
        ]:
            if len(tokenizer.layout.special_ids) != 2 or roles.unk is None:
                raise TokenizerError("llama.cpp's WordPiece always puts a token on each side of a text, as BERT does.")
            limit = "llama.cpp strips accents in its own way, so Korean and scripts with vowel signs get other ids."
            return Fit({"model": "bert", "pre": "default"}, (limit,))
    raise TokenizerError("llama.cpp's WordPiece always cleans, lowercases and cuts text as uncased BERT does.")
