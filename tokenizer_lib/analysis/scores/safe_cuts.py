"""Where a text can be cut in two without changing a token.

A model never looks past its pre-token. So the place between a visible character and a space is safe if the
normalizer treats both sides apart, no added token spans it, the pre-tokenizer always cuts there, and the decoder
works token by token. Only steps known to do so are listed here: any other pipeline gets whole documents.
"""

import re
from collections.abc import Sequence

import numpy as np

from tokenizer_lib.analysis.scores.characters import CharacterTable, Numbers, Texts
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.internals import Json, stage_steps
from tokenizer_lib.recipe.pipeline import PATTERNS, SPACE_MARK
from tokenizer_lib.tokenizer import Tokenizer

ANCHOR = "a"
"""Put in front of text from the middle of a document, since many pipelines treat a text's start in their own way."""


# No match of these runs from a visible character into a space, and none looks behind. The second is Qwen's.
_SAFE_PATTERNS = {*PATTERNS.values(), PATTERNS["gpt4"].replace(r"\p{N}{1,3}", r"\p{N}")}
_NORMALIZERS_BY_CHARACTER = {"NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "BertNormalizer", "Precompiled"}
_NORMALIZERS_OF_ENDS = {"Prepend", "Strip"}
_DECODERS_BY_TOKEN = {"ByteLevel", "WordPiece", "Metaspace", "ByteFallback", "Fuse"}


def can_cut(tokenizer: Tokenizer) -> bool:
    if tokenizer.sentencepiece_model is not None:
        return False  # it scores a whole text at once, so the rounding of a long sum can break a tie
    library = tokenizer.library
    normalizers, pre_tokenizers = stage_steps(library.normalizer), stage_steps(library.pre_tokenizer)
    if not all(map(_normalizes_locally, normalizers)) or not all(map(_decodes_locally, stage_steps(library.decoder))):
        return False
    space = _normalized(tokenizer, f"{ANCHOR} {ANCHOR}").removeprefix(_normalized(tokenizer, ANCHOR))[:1]
    return (
        _cuts_before(space, pre_tokenizers)
        and _added_tokens_stay_inside(tokenizer, normalizers)
        and _spells_anchor(tokenizer)
    )


def needs_anchor(tokenizer: Tokenizer) -> bool:
    """Whether a text that starts with a space could be encoded otherwise than the same text after a word."""
    steps = [*stage_steps(tokenizer.library.normalizer), *stage_steps(tokenizer.library.pre_tokenizer)]
    return any(step["type"] in {*_NORMALIZERS_OF_ENDS, "Precompiled", "Metaspace"} for step in steps)


class SafeCuts:
    """The places that are safe for all of some tokenizers, each of which ``can_cut``."""

    def __init__(self, tokenizers: Sequence[Tokenizer]) -> None:
        self._normalizing = [tokenizer for tokenizer in tokenizers if tokenizer.library.normalizer is not None]
        self._solid = CharacterTable(self._is_solid)

    def find(self, texts: Texts) -> Numbers:
        spaces = np.append(texts.codes == ord(" "), False)
        spaces[texts.edges] = False
        places = np.flatnonzero(spaces)
        last, before_last = texts.codes[places - 1], texts.codes[np.maximum(places - 2, 0)]
        # A combining mark can vanish with the character that it sits on.
        firm = (last < 0x80) | (before_last == ord(" ")) | (self._solid[before_last] == 1)
        safe: Numbers = places[(self._solid[last] == 1) & firm]
        return safe

    def _is_solid(self, character: str) -> bool:
        """Whether a word that ends in this character still ends in a visible one once it is normalized."""
        if _is_spacing(character):
            return False
        for tokenizer in self._normalizing:
            anchor, word = _normalized(tokenizer, ANCHOR), _normalized(tokenizer, ANCHOR + character)
            following = _normalized(tokenizer, f"{ANCHOR} {ANCHOR}").removeprefix(anchor)
            in_context = _normalized(tokenizer, f"{ANCHOR}{character} {ANCHOR}")
            if word == anchor or _is_spacing(word[-1:]) or in_context != word + following:
                return False
        return True


def _is_spacing(character: str) -> bool:
    return character.isspace() or character in ("", SPACE_MARK)


def _normalized(tokenizer: Tokenizer, text: str) -> str:
    normalizer = tokenizer.library.normalizer
    return text if normalizer is None else str(normalizer.normalize_str(text))


def _normalizes_locally(step: Json) -> bool:
    if step["type"] != "Replace":
        return step["type"] in _NORMALIZERS_BY_CHARACTER | _NORMALIZERS_OF_ENDS
    old, new = step["pattern"].get("String"), step["content"]
    if old == " " or step["pattern"].get("Regex") == " {2,}":
        return new in (" ", SPACE_MARK)
    return bool(old and new) and not any(map(_is_spacing, old + new))


def _decodes_locally(step: Json) -> bool:
    if step["type"] == "Replace":
        return len(step["pattern"].get("String", "")) == 1
    if step["type"] == "Strip":
        return bool(step["start"] <= 1 and step["stop"] == 0)
    return step["type"] in _DECODERS_BY_TOKEN


def _cuts_before(space: str, steps: list[Json]) -> bool:
    """Whether every ``space`` after a visible character starts a pre-token. Later steps only cut further."""
    step = next((step for step in steps if step["type"] != "Digits"), None)
    if step is None:
        return False
    if step["type"] == "Metaspace":
        return bool(step["split"]) and step["replacement"] == SPACE_MARK and space in (" ", SPACE_MARK)
    if space != " ":
        return False
    if step["type"] == "ByteLevel":
        return bool(step["use_regex"])
    if step["type"] == "Split":
        return step["pattern"].get("Regex") in _SAFE_PATTERNS and step["behavior"] == "Isolated"
    return step["type"] in ("BertPreTokenizer", "Whitespace", "WhitespaceSplit")


def _added_tokens_stay_inside(tokenizer: Tokenizer, normalizers: list[Json]) -> bool:
    # The text on either side of a matched token is normalized as a text of its own.
    ends_matter = any(step["type"] in _NORMALIZERS_OF_ENDS for step in normalizers)
    for token in tokenizer.added_tokens.values():
        content = _normalized(tokenizer, token.content) if token.normalized else token.content
        if re.search(f"[^ {SPACE_MARK}][ {SPACE_MARK}]", content):
            return False
        matched = not token.special  # scoring spells special tokens out
        if matched and (ends_matter or token.rstrip or token.single_word or content == ANCHOR):
            return False
    return True


def _spells_anchor(tokenizer: Tokenizer) -> bool:
    try:
        return bool(tokenizer.encode(ANCHOR, add_special_tokens=False, special_as_text=True))
    except TokenizerError:
        return False
