"""Take new tokens from another tokenizer, whose pieces may be spelt in another way: "▁statin" is "Ġstatin"."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from tokenizer_lib.adapting.extension.vocabulary import Vocabulary
from tokenizer_lib.adapting.extension.words import PreTokenizer
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.spelling import BYTE_PIECE
from tokenizer_lib.words.byte_alphabet import to_byte_alphabet


class Borrowed(NamedTuple):
    """What became of the other tokenizer's entries, its special tokens, placeholders and fallback bytes aside."""

    name: str
    entries: int
    already_there: int
    new: int
    unusable: int
    """Of the new ones: the base splits them before its model sees them, or cannot spell them."""
    added: int
    """The new tokens that it gave, with the merges and characters on the way to its entries."""


class Offer:
    """The other tokenizer's entries in the base's spelling, in the order of their ids."""

    def __init__(self, lender: Tokenizer, vocabulary: Vocabulary, cutter: PreTokenizer) -> None:
        self.name, self._vocabulary = lender.name, vocabulary
        self._spelt = [_respelt(entry, vocabulary.base, cutter) for entry in _entries(lender)]
        self.pieces: Collection[str] = dict.fromkeys(
            piece for piece in self._spelt if piece and piece not in vocabulary.old_ids
        )

    def add_in_order(self, number: int, progress: Progress) -> None:
        """Without a corpus the lender's order stands in for frequency. Merges on the way count towards ``number``."""
        vocabulary = self._vocabulary
        start = len(vocabulary.new)
        for place, piece in enumerate(self.pieces):
            done = len(vocabulary.new) - start
            if done >= number:
                return
            if place % 200 == 0:
                progress(Step("Taking tokens", done, number, "tokens"))
            vocabulary.steps_to_one(piece, whole_word=False, room=number - done)

    def outcome(self, added: int) -> Borrowed:
        there = sum(piece in self._vocabulary.old_ids for piece in self._spelt)
        return Borrowed(self.name, len(self._spelt), there, len(self._spelt) - there, self._spelt.count(""), added)


def _entries(lender: Tokenizer) -> Iterator[bytes]:
    """Without placeholders such as BERT's "[unused0]", which the lender's own pipeline cuts up."""
    cutter, spelling = PreTokenizer(lender), lender.spelling
    for piece, token_id in lender.get_vocab().items():
        if token_id in lender.added_tokens or (spelling.byte_pieces and BYTE_PIECE.fullmatch(piece)):
            continue
        raw = lender.token_bytes(token_id)
        if spelling.word_end_suffix and raw.endswith(b" "):
            yield b" " + raw[:-1]
        elif _respelt(raw, lender, cutter):
            yield raw


def _respelt(raw: bytes, base: Tokenizer, cutter: PreTokenizer) -> str:
    """Empty if no word of the base can hold these bytes."""
    spelling = base.spelling
    if spelling.byte_level and base.token_to_id(to_byte_alphabet(raw)) is not None:
        return to_byte_alphabet(raw)
    try:
        text = raw.decode()
    except UnicodeDecodeError:
        return to_byte_alphabet(raw) if spelling.byte_level else ""
    if cutter.added_token.search(text):
        return ""
    if text == " " and base.token_to_id(cutter.space) is not None:
        return cutter.space
    starts_word = text.startswith(" ")
    words = cutter.pre_tokens_after_space(text[1:]) if starts_word else cutter.pre_tokens(text)
    if starts_word or not words:
        return words[0] if len(words) == 1 else ""
    # The pipeline took the text for the start of a word, and may have put a space before it.
    inner = [word for word in (words[0].removeprefix(cutter.space), *words[1:]) if word]
    return (spelling.continuation_prefix or "") + inner[0] if len(inner) == 1 else ""
