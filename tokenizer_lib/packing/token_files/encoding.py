"""From a block of documents to the ids that are written, with a count of what they lose.

Nothing here depends on an earlier block, so it does not matter which machine encodes one.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from operator import ne
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.analysis.scores.changes import CHANGE_EXAMPLES, EXAMPLE_CHARACTERS
from tokenizer_lib.corpus.blocks import joined, texts_in
from tokenizer_lib.errors import PackError, Setting
from tokenizer_lib.packing.special_tokens import found_ids
from tokenizer_lib.packing.token_files.formats import EncodedRows
from tokenizer_lib.packing.token_files.options import TokenFileOptions
from tokenizer_lib.packing.token_files.running_text import Passage, without_context
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.chat.template import ChatTemplate
from tokenizer_lib.tokenizer.encoders.corpus_encoder import TokenIds, changed_documents
from tokenizer_lib.tokenizer.spelling import BYTE_PIECES
from tokenizer_lib.wording import listed


class EncodedBlock(NamedTuple):
    rows: EncodedRows
    unknown_ids: int
    is_changed: NDArray[np.bool_]
    """For each row, whether it decodes to other text."""
    changed_examples: list[str]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class BlockEncoder:
    tokenizer: Tokenizer
    bos_id: int | None
    eos_id: int | None
    """None for prompts, whose template has written all their special tokens."""

    @staticmethod
    def for_prompts(tokenizer: Tokenizer, options: TokenFileOptions) -> "BlockEncoder":
        ChatTemplate.required(tokenizer)
        if options.bos or options.eos_token is not None:
            needless = Setting("bos" if options.bos else "eos_token")
            raise PackError(
                "A chat template writes all the special tokens of a conversation. Leave out ", needless, "."
            )
        return BlockEncoder(tokenizer, None, None)

    @staticmethod
    def of(tokenizer: Tokenizer, options: TokenFileOptions) -> "BlockEncoder":
        if options.eos_token in tokenizer.special_tokens:
            tokenizer = tokenizer.with_roles(eos=options.eos_token)
        elif options.eos_token is not None:
            raise _no_eos(tokenizer, f"{options.eos_token!r} is not a special token of {tokenizer.name}.")
        ids = found_ids(tokenizer)
        if "eos" not in ids:
            raise _no_eos(tokenizer, f"{tokenizer.name} has no EOS token to put after each document.")
        if options.bos and "bos" not in ids:
            raise PackError(f"{tokenizer.name} has no BOS token. Leave out ", Setting("bos"), ".")
        return BlockEncoder(tokenizer, ids["bos"] if options.bos else None, ids["eos"])

    def __call__(self, given: bytes | list[Passage]) -> EncodedBlock:
        """A block of whole documents, or passages of running text."""
        block = given if isinstance(given, bytes) else joined(passage.before + passage.text for passage in given)
        texts = texts_in(block)
        found, is_changed = self._prompts(texts) if self.eos_id is None else self._texts(texts, block)
        bare, opens = found, np.ones(len(texts), np.bool_)
        closes = opens
        if isinstance(given, list):
            bare = without_context(given, found, self._bare_ids)
            opens, closes = np.array([(passage.opens, passage.closes) for passage in given]).T
        changed = np.flatnonzero(is_changed)[:CHANGE_EXAMPLES].tolist()
        unknown_id = self.tokenizer.unknown_id
        return EncodedBlock(
            EncodedRows(bare.ids, bare.offsets, closes) if self.eos_id is None else self._wrapped(bare, opens, closes),
            unknown_ids=0 if unknown_id is None else int(np.count_nonzero(bare.ids == unknown_id)),
            is_changed=is_changed,
            changed_examples=[texts[number][:EXAMPLE_CHARACTERS] for number in changed],
            notes=found.notes,
        )

    def _bare_ids(self, texts: list[str]) -> TokenIds:
        return self._without_special_ids(self.tokenizer.encode_corpus(texts))

    def _texts(self, texts: list[str], block: bytes) -> tuple[TokenIds, NDArray[np.bool_]]:
        bare = self._bare_ids(texts)
        return bare, changed_documents(self.tokenizer, block, bare.ids.astype(np.int64), bare.offsets)

    def _prompts(self, texts: list[str]) -> tuple[TokenIds, NDArray[np.bool_]]:
        """Here special tokens are matched, which only the library does."""
        rows = self.tokenizer.encode_batch(texts, add_special_tokens=False)
        ids = np.fromiter(chain.from_iterable(rows), np.uint32)
        is_changed = np.fromiter(map(ne, self.tokenizer.decode_batch(rows), texts), bool)
        return TokenIds(ids, np.cumsum([0, *map(len, rows)])), is_changed

    def _wrapped(self, bare: TokenIds, opens: NDArray[np.bool_], closes: NDArray[np.bool_]) -> EncodedRows:
        with_bos = opens & (self.bos_id is not None)
        offsets = bare.offsets + np.append(0, np.cumsum(closes) + np.cumsum(with_bos))
        ids = np.full(offsets[-1], self.eos_id, np.min_scalar_type(self.tokenizer.highest_id))
        is_text = np.ones(len(ids), bool)
        is_text[offsets[1:][closes] - 1] = False
        if self.bos_id is not None:
            ids[offsets[:-1][opens]] = self.bos_id
            is_text[offsets[:-1][opens]] = False
        ids[is_text] = bare.ids
        return EncodedRows(ids, offsets, closes)

    def _without_special_ids(self, bare: TokenIds) -> TokenIds:
        """A Unigram model cannot help reading the text ``</s>`` as EOS. Such an id is spelt a character at a time."""
        places = np.flatnonzero(self._is_special.take(bare.ids))
        if not len(places):
            return bare
        spellings = [self._character_ids(token_id) for token_id in bare.ids[places].tolist()]
        sizes = np.ones(len(bare.ids), np.int64)
        sizes[places] = list(map(len, spellings))
        ids = np.repeat(bare.ids, sizes)
        ids[self._is_special.take(ids)] = [token_id for spelling in spellings for token_id in spelling]
        new_places = np.concatenate(([0], np.cumsum(sizes)))
        return TokenIds(ids, new_places[bare.offsets], bare.notes)

    @cached_property
    def _is_special(self) -> NDArray[np.bool_]:
        special_ids = set(self.tokenizer.special_tokens.values()) - {self.tokenizer.unknown_id}
        return np.isin(np.arange(self.tokenizer.highest_id + 1), list(special_ids))

    def _character_ids(self, token_id: int) -> list[int]:
        """Each character's own id, or else that of its byte, or else the unknown id."""
        tokenizer = self.tokenizer
        ids = []
        for character in tokenizer.id_to_token(token_id):
            byte_id = tokenizer.token_to_id(BYTE_PIECES[ord(character)]) if character.isascii() else None
            choices = (tokenizer.token_to_id(character), byte_id, tokenizer.unknown_id)
            ids += [choice for choice in choices if choice is not None][:1]
        return ids


def _no_eos(tokenizer: Tokenizer, problem: str) -> PackError:
    if not tokenizer.special_tokens:
        return PackError(f"{problem} It has no special tokens, so train it again with one, or use another tokenizer.")
    known = listed(list(tokenizer.special_tokens)[:8], "or")
    return PackError(f"{problem} Name a special token such as {known} (", Setting("eos_token", ...), ").")
