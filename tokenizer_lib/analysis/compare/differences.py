"""Why two tokenizers differ: the kinds of text, the words and the documents where one gains most over the other."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np
import pandas as pd

from tokenizer_lib.analysis.compare import verdicts
from tokenizer_lib.analysis.compare.comparison import Comparison, full_comparison
from tokenizer_lib.analysis.result_table import TextTable
from tokenizer_lib.analysis.scores.changes import changes_in, lost_characters
from tokenizer_lib.analysis.scores.formulas import EXACT, LOSES_TEXT, ratio
from tokenizer_lib.analysis.scores.inputs import Tokenizers, by_name, check_top
from tokenizer_lib.analysis.scores.word_costs import WordCosts, find_examples, word_costs
from tokenizer_lib.corpus import Corpus
from tokenizer_lib.corpus.blocks import starts_in
from tokenizer_lib.display import Displayed, short_repr
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.wording import counted, listed

_EXAMINED_CHARACTERS = 200_000  # of a document, for its catch
DOCUMENT_CHARACTERS = 1000
"""A table keeps only so much of a document's text. Its counts are for all of it."""

_COUNTS = {"tokens_0": "tokens_first", "tokens_1": "tokens_second"}


@dataclass(frozen=True)
class Differences(Displayed):
    """Each table's ``gain`` is the tokens that ``first`` saves over ``second``. Those of ``kinds`` add up to all."""

    first: str
    second: str
    kinds: pd.DataFrame
    words: pd.DataFrame
    documents: pd.DataFrame
    overlap: pd.DataFrame
    sentences: list[str]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return short_repr(self, self.verdict)

    @property
    def verdict(self) -> str:
        return " ".join(self.sentences)


def differences(
    tokenizers: Tokenizers,
    texts: Iterable[str],
    *,
    top: int = 10,
    held_out: bool = True,
    progress: Progress | bool = silent,
) -> Differences:
    """For two tokenizers, the ``top`` words and documents in favour of each."""
    check_top(top)
    named = by_name(tokenizers)
    if len(named) != 2:
        raise TokenizerError(f"Differences are between two tokenizers, not {len(named)}. Pick two.")
    with reporting(progress) as report:
        comparison = full_comparison(named, texts, basic=True, held_out=held_out, progress=report)
        return differences_of(named, comparison, word_costs(list(named.values()), comparison.corpus, report), top)


def differences_of(named: Mapping[str, Tokenizer], comparison: Comparison, costs: WordCosts, top: int) -> Differences:
    (first, second), corpus = named, comparison.corpus
    pair = list(named.values())
    kinds = _with_gain(costs.kinds)[["occurrences", *_COUNTS.values(), "gain"]]
    words = _words(_extremes(_with_gain(costs.runs), top), pair, corpus)
    lengths = comparison.lengths[[first, second]].set_axis(list(_COUNTS), axis=1)
    documents = _documents(_extremes(_with_gain(lengths), top), pair, corpus)
    sentences = _sentences(comparison.scores.loc[[first, second]], comparison.scope, kinds, words)
    return Differences(
        first,
        second,
        kinds,
        TextTable(words),
        TextTable(documents),
        vocabulary_overlap(named),
        sentences,
        comparison.notes,
    )


def _with_gain(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(gain=table["tokens_1"] - table["tokens_0"]).rename(columns=_COUNTS)


def _extremes(table: pd.DataFrame, top: int) -> pd.DataFrame:
    """The largest gains of the first tokenizer, and then those of the second."""
    gains = table["gain"]
    return pd.concat([table[gains > 0].nlargest(top, "gain"), table[gains < 0].nsmallest(top, "gain")])


def _words(runs: pd.DataFrame, pair: Sequence[Tokenizer], corpus: Corpus) -> pd.DataFrame:
    runs = runs.reset_index("kind")
    examples = find_examples(runs.index, corpus)
    catches = []
    for word, row in runs.iterrows():
        cheaper = int(row["gain"] < 0)
        in_context = f"a{word}a" if row["kind"] == "spacing" else word
        catches.append(LOSES_TEXT if row[f"lost_{cheaper}"] else _catch(pair[cheaper], in_context))
    return runs[["kind", "occurrences", *_COUNTS.values(), "gain"]].assign(
        catch=catches,
        pieces_first=[examples[word].pieces(pair[0]) for word in runs.index],
        pieces_second=[examples[word].pieces(pair[1]) for word in runs.index],
        example=[examples[word].text for word in runs.index],
    )


def _documents(chosen: pd.DataFrame, pair: Sequence[Tokenizer], corpus: Corpus) -> pd.DataFrame:
    wanted = set(chosen.index)
    numbered = enumerate(islice(starts_in(corpus.utf8_blocks(), _EXAMINED_CHARACTERS), max(wanted, default=0) + 1))
    found = {number: text for number, text in numbered if number in wanted}
    texts = [found[number] for number in chosen.index]
    table = chosen.assign(
        catch=[_catch(pair[int(gain < 0)], text) for gain, text in zip(chosen["gain"], texts, strict=True)],
        text=[text[:DOCUMENT_CHARACTERS] for text in texts],
    )
    return table.set_axis(pd.Index(np.add(chosen.index, 1), name="document"))


def _catch(tokenizer: Tokenizer, text: str) -> str:
    kinds = changes_in(tokenizer, text)
    if kinds and lost_characters(tokenizer, text):
        return LOSES_TEXT
    return f"changes {', '.join(kinds)}" if kinds else ""


def _sentences(scores: pd.DataFrame, scope: str, kinds: pd.DataFrame, words: pd.DataFrame) -> list[str]:
    total = int(kinds["gain"].sum())
    if not total:
        return [f"On {scope}, {listed(scores.index)} need as many tokens as each other."]
    sign = 1 if total > 0 else -1
    cheaper, dearer = scores.index if total > 0 else reversed(scores.index)
    kind = (kinds["gain"] * sign).idxmax()
    theirs = words[(words["gain"] * sign > 0) & (words["kind"] == kind)].index[:3]
    such_as = f", such as {listed(f'“{word[:30]}”' for word in theirs)}" if len(theirs) and kind != "spacing" else ""
    row = scores.loc[cheaper]
    catch = "" if row["fidelity"] == EXACT else f", but {verdicts.treatment(row)}"
    return [
        f"On {scope}, {cheaper} saves {counted(abs(total), 'token')} over {dearer}{catch}.",
        f"It gains most on {kind}{such_as}.",
    ]


def vocabulary_overlap(tokenizers: Tokenizers) -> pd.DataFrame:
    """A row for every two tokenizers. Entries match by their bytes: ``Ġthe``, ``▁the`` and BERT's ``the`` agree."""
    entries = {name: _true_entries(tokenizer) for name, tokenizer in by_name(tokenizers).items()}
    rows = []
    for first, second in combinations(entries, 2):
        ours, theirs = entries[first], entries[second]
        shared = len(ours & theirs)
        shares = (ratio(shared, len(ours)), ratio(shared, len(theirs)), ratio(shared, len(ours) + len(theirs) - shared))
        rows.append((first, second, shared, *shares))
    columns = ["first", "second", "shared", "share_of_first", "share_of_second", "jaccard"]
    return pd.DataFrame(rows, columns=columns).set_index(["first", "second"])


def _true_entries(tokenizer: Tokenizer) -> set[bytes]:
    left_out = {*tokenizer.special_tokens.values(), tokenizer.unknown_id}
    added, true_bytes = tokenizer.added_tokens, tokenizer.spelling.true_bytes
    return {
        piece.encode() if token_id in added else true_bytes(piece)
        for piece, token_id in tokenizer.get_vocab().items()
        if token_id not in left_out
    }
