"""The two libraries that turn text into ids, behind one small interface.

Neither adds a template, and neither is changed after it is built, so threads can share one.
With ``special_as_text``, a text such as ``a</s>b`` is spelled out instead of giving a control id.
"""

import base64
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Any, Protocol

from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import normalizers

from tokenizer_lib import settings
from tokenizer_lib.internals import stage_steps, without_post_processor
from tokenizer_lib.tokenizer.encoders.dropped_characters import Realigner, drops_characters
from tokenizer_lib.tokenizer.encoders.variation import Variation
from tokenizer_lib.tokenizer.segments import Located
from tokenizer_lib.tokenizer.sentencepiece_proto import parse_model

if TYPE_CHECKING:
    from tokenizer_lib.tokenizer.encoders.sampling import PieceTrie


class Backend(Protocol):
    def encode(self, texts: Sequence[str], special_as_text: bool) -> list[list[int]]: ...

    def locate(self, texts: Sequence[str], special_as_text: bool) -> list[Located]: ...


class TokenizersBackend:
    def __init__(self, library: LibraryTokenizer) -> None:
        self._library = library

    def encode(self, texts: Sequence[str], special_as_text: bool) -> list[list[int]]:
        return [encoding.ids for encoding in self._bare(special_as_text).encode_batch_fast(texts)]

    def locate(self, texts: Sequence[str], special_as_text: bool) -> list[Located]:
        bare = self._bare(special_as_text)
        encodings = bare.encode_batch(texts)
        if self._realigners:
            return self._realigners[special_as_text].locate(texts, encodings)
        rows = [Located(encoding.ids, encoding.offsets) for encoding in encodings]
        for row, text in zip(rows, texts, strict=True) if self._charsmap else ():
            # When SentencePiece's table deletes the first characters, the library shifts every later offset.
            if deleted := sum(1 for _ in takewhile(self._is_deleted, text)):
                rest = bare.encode(text[deleted:])
                if rest.ids == row.ids:
                    row.offsets[:] = [(start + deleted, end + deleted) for start, end in rest.offsets]
        return rows

    @cached_property
    def _realigners(self) -> dict[bool, Realigner]:
        return {flag: Realigner(self._bare(flag)) for flag in (False, True)} if drops_characters(self._library) else {}

    def _is_deleted(self, character: str) -> bool:
        return not self._charsmap.normalize_str(character)

    @cached_property
    def _charsmap(self) -> Any:
        tables = (step.get("precompiled_charsmap") for step in stage_steps(self._library.normalizer))
        return next((normalizers.Precompiled(base64.b64decode(table)) for table in tables if table), None)

    def _bare(self, special_as_text: bool) -> LibraryTokenizer:
        return self._spelling_specials if special_as_text else self._matching_specials

    @cached_property
    def _matching_specials(self) -> LibraryTokenizer:
        return without_post_processor(self._library)

    @cached_property
    def _spelling_specials(self) -> LibraryTokenizer:
        bare = without_post_processor(self._library)
        bare.encode_special_tokens = True
        return bare


class SentencePieceBackend:
    def __init__(self, model: bytes, special_ids: dict[str, int]) -> None:
        from sentencepiece import SentencePieceProcessor

        self.processor = SentencePieceProcessor(model_proto=model)
        self._special_ids = special_ids
        longest_first = sorted(special_ids, key=len, reverse=True)
        self._special_text = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")
        self._cores = settings.current().cores

    def encode(self, texts: Sequence[str], special_as_text: bool) -> list[list[int]]:
        rows: list[list[int]] = self.processor.encode(list(texts), num_threads=self._threads(texts))
        if not special_as_text and self._special_text.search("\n".join(texts)):
            for row, text in enumerate(texts):
                if self._special_text.search(text):
                    rows[row] = self._locate(text, special_as_text).ids
        return rows

    def locate(self, texts: Sequence[str], special_as_text: bool) -> list[Located]:
        return [self._locate(text, special_as_text) for text in texts]

    def sample(self, texts: Sequence[str], special_as_text: bool, variation: Variation, part: int) -> list[list[int]]:
        """``part`` is 1 for the second texts of pairs, which must not repeat the draws of the first."""
        from tokenizer_lib.tokenizer.encoders.sampling import sample

        sections = [
            (row, start, text[start:end], special_id)
            for row, text in enumerate(texts)
            for start, end, special_id in self._sections(text, special_as_text)
        ]
        drawn = sample(
            self._pieces,
            [self.processor.normalize(text) for _, _, text, _ in sections],
            [variation.seed_of(text, row, 2 * start + part) for row, start, text, _ in sections],
            bpe=variation.alpha is None,
            strength=variation.dropout or variation.alpha or 0.0,
        )
        rows: list[list[int]] = [[] for _ in texts]
        for (row, _, _, special_id), ids in zip(sections, drawn, strict=True):
            rows[row] += ids if special_id is None else [special_id]
        return rows

    @cached_property
    def _pieces(self) -> "PieceTrie":
        from tokenizer_lib.tokenizer.encoders.sampling import index_pieces

        return index_pieces(parse_model(self.processor.serialized_model_proto()))

    def _threads(self, texts: Sequence[str]) -> int:
        return self._cores if len(texts) > 16 else 1

    def _locate(self, text: str, special_as_text: bool) -> Located:
        located = Located([], [])
        for start, end, special_id in self._sections(text, special_as_text):
            if special_id is None:
                section = self.processor.encode_as_offset_mapping(text[start:end])
                located.ids.extend(section["ids"])
                located.offsets.extend((start + left, start + right) for left, right in section["offsets"])
            else:
                located.ids.append(special_id)
                located.offsets.append((start, end))
        return located

    def _sections(self, text: str, special_as_text: bool) -> Iterator[tuple[int, int, int | None]]:
        """SentencePiece never matches a control token in text, so cut around them as `tokenizers` does."""
        start = 0
        for match in () if special_as_text else self._special_text.finditer(text):
            yield start, match.start(), None
            yield match.start(), match.end(), self._special_ids[match[0]]
            start = match.end()
        yield start, len(text), None
