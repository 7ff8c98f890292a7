"""Who gives other ids for whole-word entries, and what it costs to do without them."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from tokenizer_lib.adapting.extension.building import is_whole_word
from tokenizer_lib.errors import Message, Setting
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.model_class import source_class
from tokenizer_lib.wording import counted, listed, percent

if TYPE_CHECKING:
    from tokenizer_lib.adapting.extension.extending import Extension


def uses_whole_words(base: Tokenizer) -> bool:
    """If so, whatever runs it right already looks a whole word up before merging."""
    return bool(getattr(base.library.model, "ignore_merges", False))


def whole_word_notes(
    extension: "Extension", tokens_under: Callable[[Tokenizer], int] | None = None, scope: str = "its corpus"
) -> list[str]:
    """``tokens_under`` counts the tokens of the text that ``scope`` names. By default that is what it learnt from."""
    other = extension.by_merges
    if other is None:
        return []

    def tokens_of_words(tokenizer: Tokenizer) -> int:
        tokenize = tokenizer.library.model.tokenize
        return sum(count * len(tokenize(word)) for word, count in extension.words.counts.items())

    costs = []
    if len(other.tokens) != len(extension.tokens):
        costs.append(f"{counted(len(other.tokens), 'new token')} instead of {len(extension.tokens):,}")
    if extension.words.counts:
        ours, theirs = ((tokens_under or tokens_of_words)(one.at()) for one in (extension, other))
        more = f"{percent(theirs / ours - 1)} more tokens" if theirs > ours else "no more tokens"
        costs.append(f"{more} on {scope} ({theirs:,} against {ours:,})")
    whole = sum(is_whole_word(extension.base, token) for token in extension.tokens)
    readers = [source_class(extension.base), "llama.cpp", "whatever reads only vocab.json and merges.txt"]
    return [
        Message(
            f"It has {counted(whole, 'whole-word entry', 'whole-word entries')}, for which "
            f"{listed(filter(None, readers))} will give other ids. With merges only (",
            Setting("merges_only", True),
            f") they all agree, and it takes {listed(costs) or 'as many new tokens'}.",
        )
    ]
