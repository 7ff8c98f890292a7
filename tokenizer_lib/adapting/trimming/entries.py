"""What trimming must know of the base's entries: their texts and scripts, how common each is, and what it needs."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.adapting.reserved import reserved_tokens
from tokenizer_lib.internals import json_of
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.entries import byte_ids, pieces_by_id
from tokenizer_lib.tokenizer.reachability import unreachable_ids
from tokenizer_lib.tokenizer.scripts import script_of
from tokenizer_lib.tokenizer.sentencepiece_proto import parse_model, user_defined_pieces

Mask = NDArray[np.bool_]
"""A set of entries, by id."""


class Entries:
    def __init__(self, base: Tokenizer) -> None:
        self.base = base
        self.size = base.highest_id + 1
        self.content = json_of(base.library)
        self.model_json = self.content["model"]
        self.pieces = pieces_by_id(base)
        self.has_bytes = len(byte_ids(base)) >= 256 or base.spelling.byte_level
        """Whether it can spell a character that has no entry."""
        reserved = self.mask(reserved_tokens(base).values())
        self.fixed = self._fixed(reserved)
        """Special and added tokens, the bytes, and whatever else no trim may take."""
        self.reachable = self.mask(self.pieces) & ~self.mask(unreachable_ids(base)) & ~reserved | self.fixed
        self.texts = [""] * self.size
        """Part of a character reads as U+FFFD. A fixed entry has no text."""
        for token_id in np.flatnonzero(self.mask(self.pieces) & ~self.fixed).tolist():
            self.texts[token_id] = base.spelling.true_bytes(self.pieces[token_id]).decode(errors="replace")
        self.by_script: dict[str, Mask] = self._by_script()
        """The entries that hold a letter of each script."""
        self.parents = self._parents() if base.model_type == "BPE" else {}
        """For BPE: the two entries that are merged into each. Every entry comes after its parents."""

    def mask(self, ids: Iterable[int]) -> Mask:
        found = np.zeros(self.size, bool)
        found[list(ids)] = True
        return found

    def written_in(self, scripts: Collection[str]) -> Mask:
        """The entries with no letter of any other script."""
        found = self.reachable.copy()
        for script, holders in self.by_script.items():
            if script not in scripts:
                found &= ~holders
        return found

    def with_parents(self, entries: Mask) -> Mask:
        """With all that the merges pass through on the way to them."""
        found = entries.tolist()
        for token_id, (left, right) in reversed(self.parents.items()):
            if found[token_id]:
                found[left] = found[right] = True
        return np.array(found)

    @cached_property
    def alphabet(self) -> Mask:
        """The entries without which some text could not be spelt. With bytes to fall back on, there are none."""
        if self.has_bytes:
            return self.mask(())
        known = set(self.pieces.values())
        symbols = {token_id: self._symbols(piece) for token_id, piece in self.pieces.items()}
        # A character with no entry of its own is spelt only by the longer ones that hold it.
        needed = (token_id for token_id, own in symbols.items() if len(own) == 1 or not known.issuperset(own))
        return self.mask(needed) & self.reachable

    @cached_property
    def ranks(self) -> NDArray[np.int64]:
        """From 1 for the commonest in the base's own training text, as its scores, merges or ids tell."""
        rarity = np.arange(self.size, dtype=float)
        if self.base.model_type == "Unigram":
            scores = [score for _, score in self.model_json["vocab"]]
            rarity[: len(scores)] = np.negative(scores)
        elif self.base.model_type == "BPE":
            ids = self.model_json["vocab"]
            for rank, merge in reversed(list(enumerate(self.model_json["merges"]))):
                rarity[ids[self._joined(*merge)]] = rank * self.size / len(self.model_json["merges"])
        rarity[self.fixed | ~self.reachable] = np.inf
        if self.base.model_type == "WordPiece":
            rarity[self.alphabet] = self.size  # these are listed first, by code point
        return np.argsort(np.argsort(rarity, kind="stable"), kind="stable") + 1

    def _fixed(self, reserved: Mask) -> Mask:
        base = self.base
        matched_whole = set(base.added_tokens)
        if base.sentencepiece_model is not None:
            whole = user_defined_pieces(parse_model(base.sentencepiece_model))
            matched_whole.update(map(base.library.token_to_id, whole))
        # A space mark that was spelt in bytes would come back as itself, and not as a space.
        named = [base.unknown_id, base.token_to_id(base.spelling.space_mark or " ")]
        if self.has_bytes:  # without its characters, Unigram would take the text "<0x41>" for that byte
            named += map(base.token_to_id, "<0x>123456789ABCDEF")
        if base.spelling.byte_level:  # CLIP has each byte twice: within a word, and at its end
            named += [token_id for token_id, piece in self.pieces.items() if len(self._symbols(piece)) == 1]
        wrapping = [*base.layout.special_ids, *base.pair_layout.special_ids]
        certain = [
            *base.special_tokens.values(),
            *byte_ids(base),
            *wrapping,
            *(one for one in named if one is not None),
        ]
        return self.mask(matched_whole) & ~reserved | self.mask(certain)

    def _by_script(self) -> dict[str, Mask]:
        holders = defaultdict(list)
        for token_id, text in enumerate(self.texts):
            for script in set(map(script_of, text)):
                holders[script].append(token_id)
        return {script: self.mask(ids) & self.reachable for script, ids in sorted(holders.items()) if script}

    def _parents(self) -> dict[int, tuple[int, int]]:
        ids = self.model_json["vocab"]
        ways = defaultdict(list)
        for left, right in self.model_json["merges"]:
            ways[self._joined(left, right)].append((left, right))
        ranks = {(left, right): rank for rank, (left, right) in enumerate(self.model_json["merges"])}
        last_merges = {
            piece: pairs[0] if len(pairs) == 1 else self._last_merge(piece, ranks) for piece, pairs in ways.items()
        }
        prefix = self.base.spelling.continuation_prefix or ""
        shortest_first = sorted(ways, key=lambda piece: len(piece.removeprefix(prefix)))
        return {ids[piece]: (ids[pair[0]], ids[pair[1]]) for piece in shortest_first if (pair := last_merges[piece])}

    def _last_merge(self, piece: str, ranks: dict[tuple[str, str], int]) -> tuple[str, str] | None:
        """Llama lists every pair that spells an entry, but wherever the entry forms, it forms from the same one."""
        split = self._symbols(piece)
        never = len(ranks)
        while len(split) > 2:
            found = [ranks.get(pair, never) for pair in pairwise(split)]
            place = found.index(min(found))
            if found[place] == never:
                return None
            split[place : place + 2] = [self._joined(split[place], split[place + 1])]
        return (split[0], split[-1]) if (split[0], split[-1]) in ranks else None

    def _symbols(self, piece: str) -> list[str]:
        """Its characters as the vocabulary spells them: under WordPiece, "cat" is "c", "##a" and "##t"."""
        prefix, suffix = self.base.spelling.continuation_prefix or "", self.base.spelling.word_end_suffix or ""
        letters = piece.removeprefix(prefix).removesuffix(suffix)
        if not letters:
            return [piece]
        symbols = [prefix + letter for letter in letters]
        if not piece.startswith(prefix):
            symbols[0] = letters[0]
        if piece.endswith(suffix):
            symbols[-1] += suffix
        return symbols

    def _joined(self, left: str, right: str) -> str:
        return left + right.removeprefix(self.base.spelling.continuation_prefix or "")
