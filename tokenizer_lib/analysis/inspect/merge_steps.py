"""How a model builds each word, one step at a time: BPE's merges, or WordPiece's longest matches."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

from tokenizer_lib.analysis.inspect.model_words import Word, model_words
from tokenizer_lib.analysis.result_table import result_table
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.entries import entry_text, spelled_text
from tokenizer_lib.tokenizer.model_tables import PieceScores, bpe_merges, sentencepiece_pieces
from tokenizer_lib.tokenizer.spelling import BYTE_PIECES

_COLUMNS = ["word_number", "word", "step", "action", "rank", "position", "parts", "pieces", "ids"]


class _Moment(NamedTuple):
    action: str
    pieces: list[str]
    position: int | None = None
    rank: int | None = None
    settled: int | None = None
    """How many of the pieces are tokens already, if not all."""


def merge_steps(tokenizer: Tokenizer, text: str) -> pd.DataFrame:
    """One row for each step of each word. The last rows of the words hold the ids that ``encode`` gives.

    ``position`` is the index of the part that the step made, and ``rank`` is the merge's place in the model's
    order, from 1. ``parts`` is readable and ``pieces`` is the vocabulary's spelling. What is not an entry has no id.
    """
    if tokenizer.model_type == "Unigram":
        raise TokenizerError(f"{tokenizer.name} is a Unigram model, which has no merges. Use next_best_splits.")
    rows = []
    for number, word in enumerate(model_words(tokenizer, text), 1):
        shown = word.text if word.added else spelled_text(tokenizer, word.text)
        for step, state in enumerate(_states(tokenizer, word)):
            ids = [tokenizer.token_to_id(piece) for piece in state.pieces[: state.settled]]
            ids += [None] * (len(state.pieces) - len(ids))
            parts = [
                spelled_text(tokenizer, piece) if token_id is None else entry_text(tokenizer, token_id)
                for piece, token_id in zip(state.pieces, ids, strict=True)
            ]
            rows.append((number, shown, step, state.action, state.rank, state.position, parts, state.pieces, ids))
    return result_table(pd.DataFrame(rows, columns=_COLUMNS).astype({"rank": "Int64", "position": "Int64"}), "merges")


def times_merged_further(tokenizer: Tokenizer, counts: Mapping[int, int]) -> Counter[int] | None:
    """How often each id is a step towards a longer entry, given how often each is used. "lo" is one towards "low".

    None unless the model has a list of merges, and entries that are spelt as their parts are.
    """
    model = tokenizer.library.model
    if tokenizer.model_type != "BPE" or tokenizer.sentencepiece_model is not None:
        return None
    if model.continuing_subword_prefix or model.end_of_word_suffix or not (ranks := bpe_merges(tokenizer).ranks):
        return None
    parts: Counter[str] = Counter()
    for token_id, count in counts.items():
        if not count or token_id in tokenizer.added_tokens:
            continue
        states = list(_merging(list(tokenizer.id_to_token(token_id)), lambda *pair: ranks.get(pair), str.__add__))
        if len(states[-1].pieces) == 1:
            for before, after in pairwise(states):
                for part in before.pieces[after.position :][:2]:
                    parts[part] += count
    return Counter({model.token_to_id(part): count for part, count in parts.items()})


def _states(tokenizer: Tokenizer, word: Word) -> Iterator[_Moment]:
    if word.added:
        yield _Moment("added token", [word.text], 0)
    elif tokenizer.model_type != "BPE":
        yield from _longest_matches(tokenizer, word)
    elif tokenizer.sentencepiece_model is not None:
        yield from _sentencepiece_merges(tokenizer, word)
    else:
        yield from _library_merges(tokenizer, word)


def _merging(
    pieces: list[str], rank_of: Callable[[str, str], int | None], join: Callable[[str, str], str]
) -> Iterator[_Moment]:
    """Always the pair of lowest rank, and of two equal pairs the left one."""
    yield _Moment("start", pieces)
    while ranked := [(rank, at) for at, pair in enumerate(pairwise(pieces)) if (rank := rank_of(*pair)) is not None]:
        rank, at = min(ranked)
        pieces = [*pieces[:at], join(pieces[at], pieces[at + 1]), *pieces[at + 2 :]]
        yield _Moment("merge", pieces, at, rank + 1)


def _library_merges(tokenizer: Tokenizer, word: Word) -> Iterator[_Moment]:
    model, merges = tokenizer.library.model, bpe_merges(tokenizer)
    symbols = [token.value for token in merges.unmerged.tokenize(word.text)]
    if model.ignore_merges and model.token_to_id(word.text) is not None and symbols != [word.text]:
        yield _Moment("start", symbols)
        yield _Moment("whole word", [word.text], 0)
        return
    prefix = len(tokenizer.spelling.continuation_prefix or "")
    yield from _merging(symbols, lambda *pair: merges.ranks.get(pair), lambda left, right: left + right[prefix:])


def _sentencepiece_merges(tokenizer: Tokenizer, word: Word) -> Iterator[_Moment]:
    """SentencePiece has no list of merges: it joins any two pieces that spell a third, best score first."""
    scores = sentencepiece_pieces(tokenizer)

    def rank_of(left: str, right: str) -> int | None:
        return None if {left, right} & scores.user_defined else scores.ranks.get(left + right)

    states = list(_merging(_symbols(word.text, scores.user_defined), rank_of, str.__add__))
    yield from states
    if (spelled := _spell_unknowns(tokenizer, states[-1].pieces, scores)) != states[-1].pieces:
        yield _Moment("bytes" if scores.byte_fallback else "unknown", spelled)


def _symbols(text: str, user_defined: frozenset[str]) -> list[str]:
    symbols = []
    while text:
        symbols.append(max(filter(text.startswith, user_defined), key=len, default=text[0]))
        text = text[len(symbols[-1]) :]
    return symbols


def _spell_unknowns(tokenizer: Tokenizer, pieces: list[str], scores: PieceScores) -> list[str]:
    unknown = tokenizer.id_to_token(tokenizer.unknown_id or 0)
    spelled: list[str] = []
    for piece in pieces:
        if piece in scores.of_piece:
            spelled.append(piece)
        elif scores.byte_fallback:
            spelled += [BYTE_PIECES[byte] for byte in piece.encode()]
        elif spelled[-1:] != [unknown]:
            spelled.append(unknown)
    return spelled


def _longest_matches(tokenizer: Tokenizer, word: Word) -> Iterator[_Moment]:
    """Each match is final, so the word's own tokens are its steps."""
    pieces = list(map(tokenizer.id_to_token, word.ids))
    yield _Moment("start", [word.text], settled=0)
    if word.ids == [tokenizer.unknown_id] and pieces != [word.text]:
        yield _Moment("unknown", pieces, 0)
        return
    prefix, rest = tokenizer.spelling.continuation_prefix or "", word.text
    for at, piece in enumerate(pieces):
        rest = rest[len(piece.removeprefix(prefix) if at else piece) :]
        yield _Moment("longest match", pieces[: at + 1] + ([rest] if rest else []), at, settled=at + 1)
