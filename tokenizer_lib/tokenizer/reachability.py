"""Entries that no text encodes to. Each costs an embedding row that training never updates.

An entry is reachable when a witness is found: a text, made of the entry and a few kinds of neighbour, that really
encodes to it. An entry that is only part of a character has too many possible neighbours to try, so it is
reachable if UTF-8 allows its bytes and the model builds it from them. Added tokens and single bytes are exempt.
"""

import re
from collections.abc import Iterable
from itertools import islice, pairwise

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.entries import byte_ids, pieces_by_id
from tokenizer_lib.tokenizer.model_tables import once_per_tokenizer

# Rare letters: next to one that no entry holds, an entry has nothing to merge with.
_STRANGERS = "ꙮᚠꕥᏍ𐐷"
_STRANGE_SIGNS = "꙳᛫\x01"
_WITNESSES_PER_TEXT = 200
_UNFINISHED_CHARACTER = re.compile(
    rb"\A[\x80-\xbf]{1,3}|(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})\Z"
)


@once_per_tokenizer
def unreachable_ids(tokenizer: Tokenizer) -> tuple[int, ...]:
    """The ids that no text encodes to, in order. Worked out once for each tokenizer."""
    return tuple(sorted(_search(tokenizer)))


def _search(tokenizer: Tokenizer) -> list[int]:
    exempt = {*tokenizer.added_tokens, *byte_ids(tokenizer), tokenizer.unknown_id}
    pieces = {token_id: piece for token_id, piece in pieces_by_id(tokenizer).items() if token_id not in exempt}
    texts: dict[int, str] = {}
    unbuilt = []
    true_bytes = tokenizer.spelling.true_bytes
    for token_id, piece in pieces.items():
        raw = true_bytes(piece)
        try:
            texts[token_id] = raw.decode()
        except UnicodeDecodeError:
            if not (fits_utf8(raw) and _model_builds(tokenizer, token_id)):
                unbuilt.append(token_id)

    def strike_off(witnesses: Iterable[str]) -> None:
        for row in _encoded(tokenizer, list(witnesses)):
            for token_id in row:
                texts.pop(token_id, None)

    neighbours = _neighbours(tokenizer, texts)
    # Nearly every entry is found in running text, which is much faster to encode than one text an entry.
    lead = "\n" if tokenizer.spelling.byte_level else " " + neighbours[0]
    words = [text if text.startswith(" ") else lead + text for text in texts.values()]
    strike_off("".join(words[at : at + _WITNESSES_PER_TEXT]) for at in range(0, len(words), _WITNESSES_PER_TEXT))
    for before in ("", *neighbours):
        for after in ("", neighbours[0], " " + neighbours[0]):
            strike_off(before + text + after for text in texts.values())
    if tokenizer.spelling.word_end_suffix:
        # An entry without the mark needs more of its word after it, and that must not merge with it.
        for after in (*_STRANGERS, *_STRANGE_SIGNS):
            strike_off(text + after for text in texts.values())
    strike_off(pieces[token_id] for token_id in texts)  # a space mark can also be typed as itself
    return [*unbuilt, *texts]


def _encoded(tokenizer: Tokenizer, texts: list[str]) -> list[list[int]]:
    """A model without an unknown token raises on a character that it lacks. Such a text is no witness."""
    try:
        return tokenizer.encode_batch(texts, add_special_tokens=False)
    except TokenizerError:
        half = len(texts) // 2
        return _encoded(tokenizer, texts[:half]) + _encoded(tokenizer, texts[half:]) if half else []


def _neighbours(tokenizer: Tokenizer, texts: dict[int, str]) -> list[str]:
    """What to put beside an entry so that it stands inside a word, the most promising first."""
    usual = ["\n", "a", "0", "."]
    if tokenizer.model_type == "WordPiece":
        # An unknown letter would take the whole word with it. A word that begins no longer one is cut off cleanly.
        words = sorted(text[1:] for text in texts.values() if text.startswith(" "))
        ends = (word for word, after in pairwise([*words, ""]) if word.isalnum() and not after.startswith(word))
        whole = (word for word in sorted(ends, key=len) if _is_one_open_word(tokenizer, word))
        return [*islice(whole, 2), *usual]
    if tokenizer.spelling.byte_level:
        return usual
    return [min(_STRANGERS, key=lambda letter: tokenizer.token_to_id(letter) is not None), *usual]


def _is_one_open_word(tokenizer: Tokenizer, word: str) -> bool:
    """Whether letters after it are part of its word. BERT makes each Chinese character a word."""
    library = tokenizer.library
    longer = library.normalizer.normalize_str(word + "a") if library.normalizer else word + "a"
    return longer == word + "a" and (
        not library.pre_tokenizer or len(library.pre_tokenizer.pre_tokenize_str(longer)) == 1
    )


def fits_utf8(raw: bytes) -> bool:
    try:
        _UNFINISHED_CHARACTER.sub(b"", raw).decode()
    except UnicodeDecodeError:
        return False
    return True


def _model_builds(tokenizer: Tokenizer, token_id: int) -> bool:
    """A neighbour can take bytes away from an entry, but cannot help to build it, so it is enough to try it alone."""
    piece, spelling = tokenizer.id_to_token(token_id), tokenizer.spelling
    if spelling.continuation_prefix and piece.startswith(spelling.continuation_prefix):
        return True
    if spelling.word_end_suffix and not piece.endswith(spelling.word_end_suffix):
        return True
    word = piece.removesuffix(spelling.word_end_suffix or "")
    return [token.id for token in tokenizer.library.model.tokenize(word)] == [token_id]
