"""From a block of documents to the ids that are written, with a count of what they lose.

Nothing here depends on an earlier block, so it does not matter which machine encodes one.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.analysis.scores.changes import CHANGE_EXAMPLES, EXAMPLE_CHARACTERS
from tokenizer_lib.analysis.scores.characters import edges_of
from tokenizer_lib.corpus.blocks import END, joined, start_of
from tokenizer_lib.errors import PackError, Setting
from tokenizer_lib.packing.special_tokens import found_ids
from tokenizer_lib.packing.token_files.formats import EncodedRows
from tokenizer_lib.packing.token_files.kernels import IdSpans, copy_rows
from tokenizer_lib.packing.token_files.options import TokenFileOptions
from tokenizer_lib.packing.token_files.running_text import Passage, block_of, without_context
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.encoders.corpus_encoder import TokenIds, changed_documents, encode_block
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
    eos_id: int

    @staticmethod
    def of(tokenizer: Tokenizer, options: TokenFileOptions) -> "BlockEncoder":
        tokenizer = with_eos(tokenizer, options.eos_token)
        ids = found_ids(tokenizer)
        if "eos" not in ids:
            raise _no_eos(tokenizer, f"{tokenizer.name} has no EOS token to put after each document.")
        if options.bos and "bos" not in ids:
            raise PackError(f"{tokenizer.name} has no BOS token. Leave out ", Setting("bos"), ".")
        return BlockEncoder(tokenizer, ids["bos"] if options.bos else None, ids["eos"])

    def __call__(self, given: bytes | list[Passage]) -> EncodedBlock:
        """A block of whole documents, or passages of running text."""
        block = given if isinstance(given, bytes) else block_of(given)
        found = self._without_special_ids(encode_block(self.tokenizer, block))
        is_changed = changed_documents(self.tokenizer, block, found.ids, found.offsets)
        bare = IdSpans(found.ids, found.offsets[:-1], found.offsets[1:])
        opens = closes = np.ones(len(is_changed), np.bool_)
        if isinstance(given, list):
            bare = without_context(given, found, self._bare_ids)
            opens, closes = np.array([(passage.opens, passage.closes) for passage in given]).T
        changed = np.flatnonzero(is_changed)[:CHANGE_EXAMPLES].tolist()
        documents = block.split(END, changed[-1] + 1) if changed else []
        rows, unknown = self._wrapped(bare, opens, closes)
        return EncodedBlock(
            rows,
            unknown_ids=unknown,
            is_changed=is_changed,
            changed_examples=[start_of(documents[number], EXAMPLE_CHARACTERS) for number in changed],
            notes=found.notes,
        )

    def _bare_ids(self, texts: list[str]) -> TokenIds:
        return self._without_special_ids(encode_block(self.tokenizer, joined(map(str.encode, texts))))

    def _without_special_ids(self, bare: TokenIds) -> TokenIds:
        spelt = self._speller.spelt(bare.ids)
        return TokenIds(spelt.ids, edges_of(spelt.sizes)[bare.offsets], bare.notes) if spelt else bare

    def _wrapped(self, bare: IdSpans, opens: NDArray[np.bool_], closes: NDArray[np.bool_]) -> tuple[EncodedRows, int]:
        """With BOS and EOS; and how many of the other ids are unknown."""
        with_bos = opens & (self.bos_id is not None)
        offsets = edges_of(bare.ends - bare.starts + with_bos + closes)
        ids = np.empty(offsets[-1], np.uint32)
        copy_rows(bare, offsets[:-1] + with_bos, ids)
        firsts, lasts = offsets[:-1][with_bos], offsets[1:][closes] - 1
        ids[firsts], ids[lasts] = self.bos_id or 0, self.eos_id
        unknown = unknown_ids(self.tokenizer, ids) - unknown_ids(self.tokenizer, ids[np.append(firsts, lasts)])
        return EncodedRows(ids, offsets, closes), unknown

    @cached_property
    def _speller(self) -> "SpecialSpeller":
        return SpecialSpeller(self.tokenizer)


class Spelt(NamedTuple):
    ids: NDArray[Any]
    sizes: NDArray[np.int64]
    """How many ids each of the given ones became."""


class SpecialSpeller:
    """A Unigram model cannot help reading the text ``</s>`` as EOS. Such an id is spelt a character at a time."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        special_ids = set(tokenizer.special_tokens.values()) - {tokenizer.unknown_id}
        self._lowest_special, self._highest_special = min(special_ids, default=0), max(special_ids, default=-1)
        self._is_special = np.isin(np.arange(tokenizer.highest_id + 1), list(special_ids))

    def spelt(self, ids: NDArray[Any], kept: NDArray[np.bool_] | None = None) -> Spelt | None:
        """None if there is no special id but those that are ``kept``."""
        if not len(ids) or ids.max() < self._lowest_special or ids.min() > self._highest_special:
            return None
        unwanted = self._is_special.take(ids) if kept is None else self._is_special.take(ids) & ~kept
        if not unwanted.any():
            return None
        spellings = [self._character_ids(token_id) for token_id in ids[unwanted].tolist()]
        sizes = np.ones(len(ids), np.int64)
        sizes[unwanted] = list(map(len, spellings))
        longer = np.repeat(ids, sizes)
        longer[np.repeat(unwanted, sizes)] = [token_id for spelling in spellings for token_id in spelling]
        return Spelt(longer, sizes)

    def _character_ids(self, token_id: int) -> list[int]:
        """Each character's own id, or else that of its byte, or else the unknown id."""
        tokenizer = self.tokenizer
        ids = []
        for character in tokenizer.id_to_token(token_id):
            byte_id = tokenizer.token_to_id(BYTE_PIECES[ord(character)]) if character.isascii() else None
            choices = (tokenizer.token_to_id(character), byte_id, tokenizer.unknown_id)
            ids += [choice for choice in choices if choice is not None][:1]
        return ids


def unknown_ids(tokenizer: Tokenizer, ids: NDArray[Any]) -> int:
    return 0 if tokenizer.unknown_id is None else int(np.count_nonzero(ids == tokenizer.unknown_id))


def with_eos(tokenizer: Tokenizer, token: str | None) -> Tokenizer:
    if token is not None and token not in tokenizer.special_tokens:
        raise _no_eos(tokenizer, f"{token!r} is not a special token of {tokenizer.name}.")
    return tokenizer if token is None else tokenizer.with_roles(eos=token)


def _no_eos(tokenizer: Tokenizer, problem: str) -> PackError:
    if not tokenizer.special_tokens:
        return PackError(f"{problem} It has no special tokens, so train it again with one, or use another tokenizer.")
    known = listed(list(tokenizer.special_tokens)[:8], "or")
    return PackError(f"{problem} Name a special token such as {known} (", Setting("eos_token", ...), ").")
