"""From word counts to the vocabulary of a byte-level BPE, a character BPE or a WordPiece."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import models

from tokenizer_lib.errors import RecipeError
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.tokenizer.long_entries import is_long
from tokenizer_lib.training.alphabet import choose_alphabet, is_reserved
from tokenizer_lib.training.counts import WordCounts
from tokenizer_lib.training.document_rule import entry_bytes
from tokenizer_lib.training.merges.learner import WALL, MergeLearner, Pair
from tokenizer_lib.training.merges.parity import Follower, Language, ParityLearner
from tokenizer_lib.training.merges.watching import PassedOver, Refusal, Watch
from tokenizer_lib.words.byte_alphabet import BYTE_ALPHABET, to_byte_alphabet

_STAGE = "Learning merges"
_REPORT_EVERY = 250
_RUNNERS_UP = 4


@dataclass(frozen=True)
class LearntMerges:
    """One run of the learner. Every smaller vocabulary is a prefix of it."""

    recipe: Recipe
    reserved: tuple[str, ...]
    alphabet: tuple[str, ...]
    """The most needed entries first."""
    merges: tuple[tuple[str, str], ...]
    pairs: NDArray[np.int64] = field(compare=False)
    """A row for each merge of the first stage, with the learner's symbols for its two pieces."""
    ran_out: Mapping[str, int] = field(default_factory=dict)
    """Under parity: the size at which a language had nothing left to merge, the earliest first."""

    @property
    def smallest_size(self) -> int:
        return len(self.reserved) + (len(self.alphabet) if self.recipe.traits.byte_level else 1)

    @property
    def largest_size(self) -> int:
        """Under the recipe's size if the corpus ran out of pairs."""
        return len(self.reserved) + len(self.alphabet) + len(self.merges)

    def model_at(self, size: int) -> models.Model:
        """The model that training for this size gives. Where the alphabet does not fit, its rarest entries go."""
        if size < self.smallest_size:
            raise RecipeError(
                f"This vocabulary needs at least {self.smallest_size:,} entries, but {size:,} were asked for. "
                "Raise the size."
            )
        recipe, room = self.recipe, size - len(self.reserved)
        merges = self.merges[: max(room - len(self.alphabet), 0)]
        prefix = recipe.traits.continuation_prefix or ""
        learnt = (left + right.removeprefix(prefix) for left, right in merges)
        entries = [*self.reserved, *_in_id_order(self.alphabet[:room]), *learnt]
        vocabulary = {entry: number for number, entry in enumerate(entries)}
        if recipe.traits.model == "WordPiece":
            return models.WordPiece(vocabulary, unk_token=recipe.roles.unk, **recipe.traits.word_marks)
        if recipe.traits.byte_level:
            return models.BPE(vocabulary, list(merges))
        return models.BPE(vocabulary, list(merges), unk_token=recipe.roles.unk, byte_fallback=recipe.byte_fallback)

    def tokens_by_size(self, words: WordCounts, sizes: Iterable[int]) -> dict[int, int]:
        """What ``model_at`` each size would make of these words, in one pass over the merges of a byte-level BPE."""
        symbols, lengths = _spell_in_bytes(words, self.recipe).symbols, [1] * len(self.alphabet)
        follower = Follower(symbols, words.offsets, words.counts, lengths, max_length=self.recipe.max_token_length)
        unmerged, tokens = int(words.counts @ np.diff(words.offsets)), {}
        for size in sorted({min(size, self.largest_size) for size in sizes}):
            follower.follow(self.pairs[: size - self.smallest_size])
            tokens[size] = unmerged - follower.saved
        return tokens


class _Spelt(NamedTuple):
    """Words as places in ``_in_id_order(alphabet)``."""

    reserved: tuple[str, ...]
    alphabet: tuple[str, ...]
    symbols: NDArray[np.int32]
    offsets: NDArray[np.int64]


def learn_merges(
    counts: WordCounts, recipe: Recipe, *, progress: Progress = silent, watch: Watch | None = None
) -> LearntMerges:
    """Merge until the vocabulary has the recipe's size, or no pair is frequent enough."""
    counts.check_fits(recipe)
    progress(Step(_STAGE, 0, recipe.vocab_size, "entries"))
    reserved, alphabet, symbols, offsets = _spell(counts, recipe)
    lengths, witnesses = [1] * len(alphabet), counts.witnesses_for(recipe.documents_for_words)
    learner = MergeLearner(
        symbols, offsets, counts.counts, lengths, max_length=recipe.max_token_length, witnesses=witnesses
    )
    del symbols
    return _merge_until_full(learner, recipe, reserved, alphabet, progress, watch)


def learn_parity_merges(
    counts: WordCounts,
    texts: Mapping[str, WordCounts],
    lines: Mapping[str, WordCounts],
    recipe: Recipe,
    *,
    progress: Progress = silent,
    watch: Watch | None = None,
) -> LearntMerges:
    """Each language has its ``texts`` and its aligned ``lines``. The alphabet is that of all the texts' ``counts``."""
    progress(Step(_STAGE, 0, recipe.vocab_size, "entries"))
    reserved, alphabet, *_ = _spell(counts, recipe)

    def follower(words: WordCounts, min_documents: int = 1) -> Follower:
        symbols, offsets = _symbols_in(alphabet, words, recipe)
        # All the languages together decide whether the text is too short for the rule.
        lengths, witnesses = [1] * len(alphabet), replace(words, census=counts.census).witnesses_for(min_documents)
        return Follower(
            symbols, offsets, words.counts, lengths, max_length=recipe.max_token_length, witnesses=witnesses
        )

    languages = {
        name: Language(
            follower(texts[name], recipe.documents_for_words),
            follower(lines[name]),
            _tokens_in(alphabet, lines[name], recipe),
        )
        for name in texts
    }
    learner = ParityLearner(languages, symbols=len(alphabet), least_count=recipe.min_frequency)
    learnt = _merge_until_full(learner, recipe, reserved, alphabet, progress, watch)
    unmerged = len(reserved) + len(alphabet)
    return replace(learnt, ran_out={name: unmerged + merges for name, merges in learner.ran_out.items()})


def _symbols_in(
    alphabet: tuple[str, ...], words: WordCounts, recipe: Recipe
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """With their offsets, for a BPE whose alphabet has been chosen already."""
    if recipe.traits.byte_level:
        return _spell_in_bytes(words, recipe).symbols, words.offsets
    codes, offsets = words.characters()
    return _places(alphabet, "")[codes], offsets


def _tokens_in(alphabet: tuple[str, ...], words: WordCounts, recipe: Recipe) -> int:
    """Before any merge. Under byte fallback, a character without an entry takes a token for each of its bytes."""
    symbols, offsets = _symbols_in(alphabet, words, recipe)
    tokens = np.repeat(words.counts, np.diff(offsets))
    if recipe.byte_fallback:
        utf8_lengths = 1 + np.searchsorted([0x80, 0x800, 0x10000], words.characters()[0], "right")
        tokens *= np.where(symbols == WALL, utf8_lengths, 1)
    return int(tokens.sum())


def _merge_until_full(
    learner: MergeLearner | ParityLearner,
    recipe: Recipe,
    reserved: tuple[str, ...],
    alphabet: tuple[str, ...],
    progress: Progress,
    watch: Watch | None,
) -> LearntMerges:
    pieces = _in_id_order(alphabet)
    # Byte-level entries are spelt in stand-ins, under which a special token past ASCII has a second spelling.
    disguised = {to_byte_alphabet(token.encode()) for token in recipe.added_tokens if recipe.traits.byte_level}
    prefix = recipe.traits.continuation_prefix or ""
    # Only a pair whose left piece starts like one of these can be refused, so the others are merged without a look.
    starts = {text[:end] for text in (*recipe.added_tokens, *disguised, prefix, "<0x") for end in range(len(text))}
    watched = [symbol for symbol, piece in enumerate(pieces) if piece in starts]
    lefts: list[int] = []
    rights: list[int] = []

    def record(made: Sequence[Sequence[int]]) -> None:
        for left, right in made:
            lefts.append(left)
            rights.append(right)
            pieces.append(pieces[left] + pieces[right].removeprefix(prefix))

    def refusal(pair: Pair, is_widespread: bool) -> Refusal | None:
        piece = pieces[pair.left] + pieces[pair.right].removeprefix(prefix)
        if is_reserved(piece, recipe) or piece in disguised or _poses_as_continuation(pieces[pair.left], piece, recipe):
            return "reserved spelling"
        return "too few documents" if not is_widespread and is_long(entry_bytes(piece, recipe)) else None

    while len(reserved) + len(pieces) < recipe.vocab_size and not (watch and len(lefts) == watch.most):
        pair = learner.next_pair()
        if pair is None or pair.count < recipe.min_frequency:
            break
        if reason := refusal(pair, learner.offer_is_widespread()):
            if watch:
                watch.passed_over.append(PassedOver(pair.count, reason))
            continue
        if watch:
            allowed = (other for other, is_widespread in learner.waiting() if not refusal(other, is_widespread))
            turn = learner.turn if isinstance(learner, ParityLearner) else None
            watch.chose(pair, list(islice(allowed, _RUNNERS_UP)), turn)
        symbol = learner.merge()
        record([pair[:2]])
        if pieces[-1] in starts or pieces[-1].startswith("<0x"):
            watched.append(symbol)
        most = 0 if watch else min(-len(lefts) % _REPORT_EVERY, recipe.vocab_size - len(reserved) - len(pieces))
        record(learner.merge_best(most, recipe.min_frequency, watched))
        if len(lefts) % _REPORT_EVERY == 0:
            progress(Step(_STAGE, len(reserved) + len(pieces), recipe.vocab_size, "entries"))
    size = len(reserved) + len(pieces)
    progress(Step(_STAGE, size, size, "entries"))
    spelt = tuple(zip(map(pieces.__getitem__, lefts), map(pieces.__getitem__, rights), strict=True))
    return LearntMerges(recipe, reserved, alphabet, spelt, np.ascontiguousarray(np.array([lefts, rights], np.int64).T))


def _poses_as_continuation(left: str, piece: str, recipe: Recipe) -> bool:
    """A word that starts with two hashes would give a first piece that reads as a later one."""
    prefix = recipe.traits.continuation_prefix
    return prefix is not None and piece.startswith(prefix) and not left.startswith(prefix)


def _in_id_order(alphabet: tuple[str, ...]) -> list[str]:
    """By code point, as the library numbers them, which decides ties between pairs. Continuations come last."""
    return sorted(alphabet, key=lambda entry: (len(entry), entry))


def _spell(counts: WordCounts, recipe: Recipe) -> _Spelt:
    if recipe.traits.byte_level:
        return _spell_in_bytes(counts, recipe)
    if prefix := recipe.traits.continuation_prefix:
        return _spell_in_word_pieces(counts, recipe, prefix)
    return _spell_in_characters(counts, recipe)


def _spell_in_bytes(counts: WordCounts, recipe: Recipe) -> _Spelt:
    places = np.argsort(np.argsort([ord(letter) for letter in BYTE_ALPHABET])).astype(np.int32)
    return _Spelt(recipe.added_tokens, tuple(BYTE_ALPHABET), places[counts.text], counts.offsets)


def _spell_in_characters(counts: WordCounts, recipe: Recipe) -> _Spelt:
    alphabet = choose_alphabet(counts, recipe)
    codes, offsets = counts.characters()
    return _Spelt(alphabet.reserved, alphabet.characters, _places(alphabet.characters, "")[codes], offsets)


def _spell_in_word_pieces(counts: WordCounts, recipe: Recipe, prefix: str) -> _Spelt:
    """Each character has an entry, and a second one if it was seen inside a word."""
    alphabet = choose_alphabet(counts, recipe)
    codes, offsets = counts.characters()
    starts = offsets[:-1]
    inside = np.bincount(codes)
    inside -= np.bincount(codes[starts], minlength=len(inside))
    continuing = set(map(chr, np.flatnonzero(inside).tolist()))
    both_forms = ((one, prefix + one) if one in continuing else (one,) for one in alphabet.characters)
    allowed = (entry for forms in both_forms for entry in forms if not is_reserved(entry, recipe))
    entries = tuple(allowed)[: recipe.vocab_size - len(alphabet.reserved)]
    symbols = _places(entries, prefix)[codes]
    symbols[starts] = _places(entries, "")[codes[starts]]
    return _Spelt(alphabet.reserved, entries, symbols, offsets)


def _places(alphabet: tuple[str, ...], prefix: str) -> NDArray[np.int32]:
    """For each code point the symbol of its entry with this prefix, or a wall."""
    places = np.full(0x110000, WALL, np.int32)
    for place, entry in enumerate(_in_id_order(alphabet)):
        if entry[:-1] == prefix:
            places[ord(entry[-1])] = place
    return places
