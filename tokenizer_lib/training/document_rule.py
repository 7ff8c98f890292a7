"""The rule of ``min_documents``: a long entry must occur in several documents, so that it tells of no single one.

Our own learners ask the word counts as they go. The libraries' entries are looked up in the text afterwards.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from tokenizer_lib.corpus import Corpus
from tokenizer_lib.corpus.blocks import joined
from tokenizer_lib.corpus.census import ENOUGH, Census, take_census
from tokenizer_lib.corpus.mixing import sources_of
from tokenizer_lib.kernels.compiled import kernel
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.pipeline import SPACE_MARK
from tokenizer_lib.tokenizer.long_entries import is_long
from tokenizer_lib.words.byte_alphabet import from_byte_alphabet
from tokenizer_lib.words.trie import NONE, ROOT, build_trie, child, spans_of, value_at
from tokenizer_lib.words.witnesses import HashedDocuments, Witnesses, add_witness


def census_of(corpus: Corpus) -> Census:
    """Each source of a mix is counted by lines or by documents as it would be alone."""
    return Census.together(map(take_census, sources_of(corpus).values()))


def rule_notes(census: Census, min_documents: int) -> tuple[str, ...]:
    if min_documents > 1 and census.is_too_short:
        return (f"With under {ENOUGH} different lines, any word of the text may become an entry, however rare.",)
    if min_documents > 1 and census.by_lines:
        return (f"With under {ENOUGH} documents, lines were counted: a long entry occurs in {min_documents} of them.",)
    return ()


def entry_bytes(piece: str, recipe: Recipe) -> bytes:
    """The text of an entry, without the marks of a word's edges."""
    marks = recipe.word_marks
    piece = piece.removeprefix(marks.get("continuing_subword_prefix", ""))
    piece = piece.removesuffix(marks.get("end_of_word_suffix", ""))
    return from_byte_alphabet(piece) if recipe.traits.byte_level else piece.replace(SPACE_MARK, " ").encode()


def spare_entries(corpus: Corpus, recipe: Recipe) -> int:
    """How many more to ask of a library's trainer, so that the size is still reached once the rare ones have gone."""
    return recipe.vocab_size // 10 + 100 if _applies(corpus, recipe) else 0


def _applies(corpus: Corpus, recipe: Recipe) -> bool:
    return recipe.documents_for_words > 1 and not census_of(corpus).is_too_short


def in_too_few_documents(
    pieces: Iterable[str], corpus: Corpus, recipe: Recipe, normalize: Callable[[str], str], progress: Progress
) -> set[str]:
    """The long ones of ``pieces`` that the rule forbids."""
    if not _applies(corpus, recipe):
        return set()
    progress(Step("Looking for rare entries"))
    long = {piece: text.removeprefix(b" ") for piece in pieces if is_long(text := entry_bytes(piece, recipe))}
    numbers = {text: number for number, text in enumerate(dict.fromkeys(long.values()))}
    trie = build_trie(spans_of(list(numbers)), np.arange(len(numbers)))
    witnesses = np.zeros((len(numbers), recipe.documents_for_words), np.uint32)
    for block, documents in _normalized(corpus, normalize):
        _witness_matches(trie, block, documents, witnesses)
        if witnesses.all():
            break
    return {piece for piece, text in long.items() if not witnesses[numbers[text], -1]}


def _normalized(corpus: Corpus, normalize: Callable[[str], str]) -> Iterator[tuple[Bytes, HashedDocuments]]:
    for source in sources_of(corpus).values():
        by_lines = take_census(source).by_lines
        for texts in source.batches():
            if by_lines and "\n" not in normalize("a\nb"):
                texts = "\n".join(texts).split("\n")
            text = np.frombuffer(joined(normalize(one).replace(SPACE_MARK, " ").encode() for one in texts), np.uint8)
            yield text, HashedDocuments.of(text, by_lines=by_lines)


@kernel
def _witness_matches(trie: Numbers, text: Bytes, documents: HashedDocuments, witnesses: Witnesses) -> None:
    """No entry holds the byte that ends a document, so every walk stops inside the text."""
    document = 0
    for start in range(len(text)):
        document += documents.ends[document] < start
        node, place = child(trie, ROOT, text[start]), start + 1
        while node != NONE:
            if value_at(trie, node) != NONE:
                add_witness(witnesses[value_at(trie, node)], documents.hashes[document])
            node, place = child(trie, node, text[place]), place + 1
