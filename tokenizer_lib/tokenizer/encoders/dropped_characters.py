"""True offsets under a BPE model that has no unknown token.

Such a model drops a character that it lacks, and then gives the rest of the word the offsets of earlier characters:
without a Z, the "e" of "Zebra" is said to come from the Z, and the last "a" looks dropped.
"""

from collections.abc import Sequence

from tokenizers import Encoding, models
from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.internals import without_merges
from tokenizer_lib.tokenizer.segments import Located
from tokenizer_lib.tokenizer.spelling import BYTE_PIECES, Spelling
from tokenizer_lib.words.byte_alphabet import BYTE_ALPHABET

_UTF8_BYTES = [byte for byte in range(0xF5) if byte not in (0xC0, 0xC1)]


def drops_characters(library: LibraryTokenizer) -> bool:
    model = library.model
    if not isinstance(model, models.BPE) or model.unk_token:
        return False
    alphabet = BYTE_ALPHABET if Spelling.of(library).byte_level else BYTE_PIECES if model.byte_fallback else None
    return alphabet is None or any(model.token_to_id(alphabet[byte]) is None for byte in _UTF8_BYTES)


class Realigner:
    """Encodes again with a twin that merges nothing and drops nothing, whose offsets are therefore right."""

    def __init__(self, bare: LibraryTokenizer) -> None:
        self._prefix = len(bare.model.continuing_subword_prefix or "")
        self._twin, self._gone = without_merges(bare)

    def locate(self, texts: Sequence[str], encodings: Sequence[Encoding]) -> list[Located]:
        return [
            Located(encoding.ids, self._offsets(encoding, symbols))
            for encoding, symbols in zip(encodings, self._twin.encode_batch(texts), strict=True)
        ]

    def _offsets(self, encoding: Encoding, symbols: Encoding) -> list[tuple[int, int]]:
        given: list[tuple[int, int]] = encoding.offsets
        if self._gone not in symbols.tokens:
            return given
        kept = (pair for pair in zip(symbols.tokens, symbols.offsets, strict=True) if pair[0] != self._gone)
        offsets = []
        for token in encoding.tokens:
            spelled, (start, end) = next(kept, (token, (0, 0)))
            skipped = 0
            while len(spelled) < len(token) and (following := next(kept, None)):
                symbol, (symbol_start, symbol_end) = following
                spelled += symbol[self._prefix :]
                skipped += max(symbol_start - end, 0)
                end = symbol_end
            if spelled != token or end == 0:
                return given
            # A token that was merged across a dropped character leaves as wide a gap after it, so the loss counts.
            offsets.append((start, end - skipped))
        return offsets
