"""The Tokenizer type."""

import copy
import operator
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.files import PathLike
from tokenizer_lib.recipe import Roles
from tokenizer_lib.tokenizer import saving
from tokenizer_lib.tokenizer.backends import Backend, SentencePieceBackend, TokenizersBackend
from tokenizer_lib.tokenizer.layout import Layout, find_layout
from tokenizer_lib.tokenizer.provenance import Provenance
from tokenizer_lib.tokenizer.segments import Segment, build_segments
from tokenizer_lib.tokenizer.spelling import Spelling

ModelType = Literal["BPE", "WordPiece", "Unigram", "WordLevel"]


class Tokenizer:
    """A trained, extended or pretrained tokenizer. Get one from ``train``, ``extend`` or ``load``.

    ``library`` is its ``tokenizer.json``, which must not be changed afterwards. If there is also a
    ``sentencepiece_model``, that one does the encoding. ``config`` holds what else ``tokenizer_config.json``
    should keep, such as a chat template.
    """

    def __init__(
        self,
        library: LibraryTokenizer,
        *,
        name: str = "tokenizer",
        roles: Roles | None = None,
        provenance: Provenance | None = None,
        sentencepiece_model: bytes | None = None,
        config: Mapping[str, Any] | None = None,
    ) -> None:
        self.library = library
        self.name = name
        self.roles = roles or Roles.from_usual_names(self.special_tokens)
        self.provenance = provenance or Provenance()
        self.sentencepiece_model = sentencepiece_model
        self.config = dict(config or {})

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name!r}: {self.kind}, {self.vocab_size:,} entries>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "backend"}

    def replace(self, *, name: str | None = None, provenance: Provenance | None = None) -> "Tokenizer":
        """The same tokenizer under another name or history."""
        twin = copy.copy(self)
        twin.name, twin.provenance = name or self.name, provenance or self.provenance
        return twin

    # What it is

    @cached_property
    def vocab_size(self) -> int:
        """The number of ids, special and added tokens included."""
        return int(self.library.get_vocab_size())

    @property
    def model_type(self) -> ModelType:
        model_type: ModelType = type(self.library.model).__name__  # type: ignore[assignment]
        return model_type

    @property
    def kind(self) -> str:
        """One of the six kinds, or "wordlevel", which can be loaded but not trained."""
        if self.sentencepiece_model is not None:
            return f"sentencepiece-{self.model_type.lower()}"
        return "char-bpe" if self.model_type == "BPE" and not self.spelling.byte_level else self.model_type.lower()

    @cached_property
    def spelling(self) -> Spelling:
        return Spelling.of(self.library)

    @cached_property
    def backend(self) -> Backend:
        if self.sentencepiece_model is None:
            return TokenizersBackend(self.library)
        return SentencePieceBackend(self.sentencepiece_model, self.special_tokens)

    @cached_property
    def layout(self) -> Layout:
        return find_layout(self.library, pair=False)

    # Its vocabulary

    @cached_property
    def added_tokens(self) -> dict[int, Any]:
        """Tokens that are matched in the text before the model sees it, by id. Special tokens are among them."""
        return dict(sorted(self.library.get_added_tokens_decoder().items()))

    @cached_property
    def special_tokens(self) -> dict[str, int]:
        return {token.content: token_id for token_id, token in self.added_tokens.items() if token.special}

    @cached_property
    def unknown_id(self) -> int | None:
        """The id that the model gives to text it cannot spell. GPT-2 names an unknown token but never gives it."""
        model = self.library.model
        if self.model_type == "Unigram":
            found = re.search(rb'"unk_id":(\d+)', model.__getstate__())  # the bindings show it nowhere else
            return int(found[1]) if found else None
        return self.token_to_id(model.unk_token) if model.unk_token else None

    def get_vocab(self) -> dict[str, int]:
        """Every piece with its id, in the order of the ids."""
        return dict(sorted(self.library.get_vocab().items(), key=operator.itemgetter(1)))

    def token_to_id(self, piece: str) -> int | None:
        token_id: int | None = self.library.token_to_id(piece)
        return token_id

    def id_to_token(self, token_id: int) -> str:
        piece: str | None = self.library.id_to_token(token_id) if 0 <= token_id < 2**32 else None
        if piece is None:
            raise TokenizerError(f"{self.name} has no id {token_id}. Its ids run from 0 to {self.vocab_size - 1}.")
        return piece

    def token_bytes(self, token_id: int) -> bytes:
        """The text that an id stands for, with a real space where it starts a word."""
        piece = self.id_to_token(token_id)
        return piece.encode() if token_id in self.added_tokens else self.spelling.true_bytes(piece)

    # Text to ids and back

    def encode(self, text: str, *, add_special_tokens: bool = True, special_as_text: bool = False) -> list[int]:
        """The ids that ``AutoTokenizer`` gives. ``special_as_text`` spells out a ``</s>`` that stands in the text."""
        return self.encode_batch([text], add_special_tokens=add_special_tokens, special_as_text=special_as_text)[0]

    def encode_batch(
        self, texts: Iterable[str], *, add_special_tokens: bool = True, special_as_text: bool = False
    ) -> list[list[int]]:
        batch = _as_batch(texts)
        with self._explained(batch):
            rows = self.backend.encode(batch, special_as_text)
        return [self.layout.ids(row) for row in rows] if add_special_tokens and self.layout.special_ids else rows

    def decode(self, ids: Iterable[int], *, skip_special_tokens: bool = False) -> str:
        return self.decode_batch([ids], skip_special_tokens=skip_special_tokens)[0]

    def decode_batch(self, rows: Iterable[Iterable[int]], *, skip_special_tokens: bool = False) -> list[str]:
        lists = [list(row) for row in rows]
        for row in lists:
            # The library would drop an id that it does not know, in silence.
            if row:
                self.id_to_token(min(row))
                self.id_to_token(max(row))
        texts: list[str] = self.library.decode_batch(lists, skip_special_tokens=skip_special_tokens)
        return texts

    def split(self, text: str, *, special_as_text: bool = False) -> list[Segment]:
        """The smallest slices of ``text`` that the offsets allow, with their ids. They join to ``text`` exactly."""
        return self.split_batch([text], special_as_text=special_as_text)[0]

    def split_batch(self, texts: Iterable[str], *, special_as_text: bool = False) -> list[list[Segment]]:
        batch = _as_batch(texts)
        with self._explained(batch):
            rows = self.backend.locate(batch, special_as_text)
        special_ids = frozenset(self.special_tokens.values())
        piece_of = self.library.id_to_token
        return [
            build_segments(text, row, list(map(piece_of, row.ids)), unknown_id=self.unknown_id, special_ids=special_ids)
            for text, row in zip(batch, rows, strict=True)
        ]

    def save(self, folder: PathLike, *, overwrite: bool = False) -> Path:
        """Write a folder that ``load`` and ``AutoTokenizer`` open."""
        return saving.save_folder(self, folder, overwrite=overwrite)

    @contextmanager
    def _explained(self, texts: Sequence[object]) -> Iterator[None]:
        """The libraries raise bare Exceptions, and a Rust panic is not even one of those."""
        try:
            yield
        except (KeyboardInterrupt, SystemExit, MemoryError):
            raise
        except BaseException as error:
            for text in texts:
                _check_text(text)
            raise TokenizerError(f"{self.name} fails on this text: {error}. Use another tokenizer.") from error


def _as_batch(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise TokenizerError("A batch is a list of texts, but one text was given. Put it in a list.")
    return texts if isinstance(texts, list) else list(texts)


def _check_text(text: object) -> None:
    if not isinstance(text, str):
        raise TokenizerError(f"Only text can be encoded, not {type(text).__name__}. Convert it to str first.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise TokenizerError(
            f"Character {error.start + 1} of the text is half of a surrogate pair, which is not Unicode. Remove it."
        ) from error
