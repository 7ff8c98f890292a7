"""Make each term of a list one token, or say why it cannot be."""

import re
from typing import Literal, NamedTuple

from tokenizer_lib.adapting.extension.vocabulary import Vocabulary
from tokenizer_lib.adapting.extension.words import PreTokenizer
from tokenizer_lib.wording import listed

LONGEST_TERM = 200
_LIKE_A_SPECIAL_TOKEN = re.compile(r"<[|｜]\S+[|｜]>|</?[\w-]+>|\[/?[A-Z_]+\]")


class Term(NamedTuple):
    term: str
    outcome: Literal["added", "already one token", "refused"]
    reason: str = ""

    @property
    def should_be_special(self) -> bool:
        return self.outcome == "refused" and bool(_LIKE_A_SPECIAL_TOKEN.fullmatch(self.term))


def add_term(term: str, vocabulary: Vocabulary, cutter: PreTokenizer) -> Term:
    """Many bases spell a word differently after a space, and then both spellings are added, unless one is struck."""
    if len(term) > LONGEST_TERM:
        return Term(f"{term[:40]}…", "refused", f"it is longer than {LONGEST_TERM} characters")
    name = vocabulary.base.name
    if added := cutter.added_token.search(term):
        if added[0] == term:
            return Term(term, "already one token")
        return Term(term, "refused", f"{name} first cuts out its token {added[0]!r}")
    alone, after_space = cutter.pre_tokens(term), cutter.pre_tokens_after_space(term)
    if not alone:
        return Term(term, "refused", f"{name} drops all of its characters")
    if len(alone) > 1:
        return Term(term, "refused", f"{name} first splits it into {_named(alone, vocabulary)}")
    words = dict.fromkeys([*(word for word in after_space[-1:] if word.endswith(alone[0])), *alone])
    if all(len(split := vocabulary.base_split(word)) == 1 and split[0] in vocabulary.old_ids for word in words):
        return Term(term, "already one token")
    before, wanted = len(vocabulary.new), [word for word in words if not vocabulary.is_struck(word)]
    if not wanted:
        return Term(term, "refused", "it is struck out")
    for word in wanted:
        if not vocabulary.steps_to_one(word, whole_word=True):
            vocabulary.keep_first(before)
            return Term(term, "refused", f"the model of {name} cannot hold it whole")
    return Term(term, "added")


def _named(words: list[str], vocabulary: Vocabulary) -> str:
    shown = [repr(vocabulary.text(word).strip() or " ") for word in words[:6]]
    return listed(shown if len(words) <= 6 else [*shown, f"{len(words) - 6} more"])
