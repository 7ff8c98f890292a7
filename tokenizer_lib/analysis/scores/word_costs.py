"""Share a corpus's tokens out among its words, numbers, punctuation and spacing, each counted where it stands.

A token belongs to the run that holds its last character, and a single space belongs to the run after it. So the
costs of all runs add up to the tokens of the corpus.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from tokenizer_lib.analysis.scores.characters import CharacterTable, Numbers, Texts
from tokenizer_lib.analysis.scores.losses import losses
from tokenizer_lib.analysis.scores.passages import in_passages
from tokenizer_lib.analysis.scores.tally import NO_TEXT
from tokenizer_lib.analysis.scores.token_offsets import OffsetEncoder
from tokenizer_lib.corpus import Corpus, blocks
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.encoders.corpus_encoder import BLOCK_BYTES, in_threads, looked_ahead

TEXT_KINDS = ("words", "numbers", "punctuation", "spacing")
_WORD, _NUMBER, _PUNCTUATION, _SPACING = range(4)
_JOINERS = [ord(character) for character in "'’\u200c\u200d"]
# Past this many, the rarest runs are forgotten before more blocks are added. The totals by kind stay exact.
_MOST_RUNS = 500_000
_BLOCKS_AT_ONCE = 32
_CONTEXT_CHARACTERS = 40
_LONGEST_WORD = 300


class WordCosts(NamedTuple):
    runs: pd.DataFrame
    """Indexed by kind and word, with occurrences, and for the tokenizer at place n, tokens_n and lost_n."""
    kinds: pd.DataFrame
    """The same columns, summed for each of ``TEXT_KINDS``."""

    def of(self, *places: int) -> "WordCosts":
        """Only the tokenizers at these places, numbered anew from 0."""
        names = {f"{count}_{old}": f"{count}_{new}" for new, old in enumerate(places) for count in ("tokens", "lost")}
        return WordCosts(*(table[["occurrences", *names]].rename(columns=names) for table in self))


def word_costs(tokenizers: Sequence[Tokenizer], corpus: Corpus, progress: Progress) -> WordCosts:
    progress(Step("Costing words"))
    size, coming = looked_ahead(blocks.of_about(BLOCK_BYTES, corpus.utf8_blocks()))
    encoders = [OffsetEncoder(tokenizer, size) for tokenizer in tokenizers]
    costed = in_threads(lambda passage: _costs(Texts(*passage), encoders), in_passages(coming, encoders))
    runs = pd.DataFrame()
    kinds, done = [], 0
    while parts := list(islice(costed, _BLOCKS_AT_ONCE)):
        new = _summed([table for table, _ in parts])
        kinds.append(new.groupby("kind").sum())
        runs = _summed([runs.nlargest(_MOST_RUNS, "occurrences").reset_index(), new.reset_index()]) if done else new
        done += sum(documents for _, documents in parts)
        progress(Step("Costing words", done, None, "documents"))
    if runs.empty:
        raise CorpusError(NO_TEXT)
    return WordCosts(runs, pd.concat(kinds).groupby("kind").sum().reindex(TEXT_KINDS, fill_value=0))


def find_word(word: str, text: str) -> int:
    """Where ``word`` first stands in ``text`` as a whole run, or -1."""
    kind = _kind_of(word[0]) if _kind_of(word[0]) >= _PUNCTUATION else _WORD
    joining = (_WORD, _NUMBER) if kind == _WORD else (kind,)
    place = text.find(word)
    while place >= 0:
        neighbours = text[max(place - 1, 0) : place] + text[place + len(word) : place + len(word) + 1]
        if not any(_kind_of(character) in joining for character in neighbours):
            break
        place = text.find(word, place + 1)
    return place


def _kind_of(character: str) -> int:
    if character.isspace():
        return _SPACING
    return {"L": _WORD, "M": _WORD, "N": _NUMBER}.get(unicodedata.category(character)[0], _PUNCTUATION)


_CHARACTER_KINDS = CharacterTable(_kind_of)


def _summed(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables).groupby(["kind", "word"]).sum().astype(np.int64)


def _runs(texts: Texts) -> tuple[Numbers, Numbers, Numbers]:
    """Each run's start (with the single space before it), its start proper, and its kind."""
    kinds = _CHARACTER_KINDS[texts.codes]
    joiners = np.flatnonzero(np.isin(texts.codes[:-1], _JOINERS) & texts.inside_word[:-1] & texts.inside_word[1:])
    kinds[joiners[(kinds[joiners - 1] == _WORD) & (kinds[joiners + 1] == _WORD)]] = _WORD
    opens = np.append(np.diff(np.maximum(kinds, _NUMBER), prepend=-1) != 0, True)  # "CYP3A4" is one word
    opens[texts.edges] = True
    edges = np.flatnonzero(opens)
    starts, ends = edges[:-1], edges[1:]
    run_kinds = np.minimum.reduceat(kinds, starts).astype(np.int64)
    single_space = (ends - starts == 1) & (texts.codes[starts] == ord(" ")) & ~np.isin(ends, texts.edges)
    spaced = np.append(False, single_space[:-1])
    return (starts - spaced)[~single_space], starts[~single_space], run_kinds[~single_space]


def _costs(texts: Texts, encoders: Sequence[OffsetEncoder]) -> tuple[pd.DataFrame, int]:
    """A row for each distinct run, and the number of documents."""
    spaced_starts, starts, kinds = _runs(texts)
    ends = np.append(spaced_starts[1:], len(texts.codes))[: len(starts)]
    numbers, examples = _numbered(texts, starts, ends)
    ranges = zip(starts[examples].tolist(), ends[examples].tolist(), strict=True)
    words = pd.Series([texts.joined[start:end] for start, end in ranges], dtype=str)
    columns = {"kind": np.array(TEXT_KINDS)[kinds[examples]], "word": words, "occurrences": np.bincount(numbers)}
    owners = np.repeat(numbers, ends - spaced_starts)
    for place, encoder in enumerate(encoders):
        placed = encoder.place(texts.in_context()).within(texts)
        first_characters = np.repeat(texts.edges[:-1], np.diff(placed.edges))
        lost = losses(encoder.tokenizer, texts, placed).characters
        for name, characters in (("tokens", np.maximum(placed.ends - 1, first_characters)), ("lost", lost)):
            columns[f"{name}_{place}"] = np.bincount(owners[characters], minlength=len(examples))
    return pd.DataFrame(columns), 0 if texts.after else len(texts)


def _numbered(texts: Texts, starts: Numbers, ends: Numbers) -> tuple[Numbers, Numbers]:
    """A number for each run, which equal runs share, and for each number one of its runs."""
    edges = np.append(np.stack([starts, ends], axis=1), len(texts.codes)) * texts.codes.itemsize
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(texts.codes)]
    runs_and_gaps = pa.Array.from_buffers(pa.large_binary(), 2 * len(starts), buffers)
    encoded = runs_and_gaps.take(np.arange(0, 2 * len(starts), 2)).dictionary_encode()
    numbers, examples = encoded.indices.to_numpy().astype(np.int64), np.empty(len(encoded.dictionary), np.int64)
    examples[numbers] = np.arange(len(numbers))
    return numbers, examples


class Example(NamedTuple):
    text: str
    start: int
    end: int

    def pieces(self, tokenizer: Tokenizer) -> str:
        """Such as "ib|up|ro|fen"."""
        segments = tokenizer.split(self.text, special_as_text=True)
        parts = (self.text[max(part.start, self.start) : min(part.end, self.end)] for part in segments)
        return "|".join(filter(None, parts))


def find_examples(words: Iterable[str], corpus: Corpus) -> dict[str, Example]:
    """Reads only as far as the last word's first occurrence."""
    examples = {word: _around(word, 0, len(word)) for word in words}
    missing = set(examples)
    for passage in in_passages(blocks.of_about(blocks.CHUNK_BYTES, corpus.utf8_blocks(least_bytes=1)), ()):
        batch = blocks.texts_in(passage.block)
        joined = "\n".join(batch)
        for word in [word for word in missing if word in joined]:
            places = ((text, find_word(word, text)) for text in batch if word in text)
            if found := next(((text, place) for text, place in places if place >= 0), None):
                examples[word] = _around(*found, len(word))
                missing.remove(word)
        if not missing:
            break
    return examples


def _around(text: str, start: int, length: int) -> Example:
    end = start + min(length, _LONGEST_WORD)
    left, right = max(start - _CONTEXT_CHARACTERS, 0), end + _CONTEXT_CHARACTERS
    # Whole words only, where there are spaces to go by.
    if left:
        left = text.find(" ", left, start - 1) + 1 or left
    if right < len(text):
        right = max(text.rfind(" ", end + 1, right), 0) or right
    return Example(text[left:right], start - left, end - left)
