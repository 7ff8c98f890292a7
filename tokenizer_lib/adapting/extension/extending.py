"""From a base and a request to the extended tokenizer."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from tokenizer_lib.adapting.checks import check_is_tokenizer
from tokenizer_lib.adapting.extension.borrowing import Borrowed, Offer
from tokenizer_lib.adapting.extension.bpe import BpeVocabulary
from tokenizer_lib.adapting.extension.building import build, first_new_id, is_whole_word
from tokenizer_lib.adapting.extension.request import NEW_TOKENS, ExtensionRequest
from tokenizer_lib.adapting.extension.selection import choose_tokens
from tokenizer_lib.adapting.extension.special_tokens import (
    new_special_tokens,
    spare_token_notes,
    with_jobs,
    with_names_taken,
)
from tokenizer_lib.adapting.extension.terms import Term, add_term
from tokenizer_lib.adapting.extension.unigram import UnigramVocabulary
from tokenizer_lib.adapting.extension.vocabulary import NewToken, Struck, Vocabulary
from tokenizer_lib.adapting.extension.whole_words import uses_whole_words, whole_word_notes
from tokenizer_lib.adapting.extension.wordpiece import WordPieceVocabulary
from tokenizer_lib.adapting.extension.words import PreTokenizer, WordUses, count_uses
from tokenizer_lib.adapting.lineage import base_record, left_behind_notes
from tokenizer_lib.corpus import as_corpus
from tokenizer_lib.errors import CorpusError, Message, RecipeError, Setting, TokenizerError
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.tokenizer import Provenance, Tokenizer
from tokenizer_lib.wording import counted

_NAMED_REFUSALS = 20


@dataclass(frozen=True)
class Extension:
    """The new tokens in the order of their ids. Any number of the first ones make a tokenizer too."""

    base: Tokenizer
    tokens: list[NewToken]
    terms: list[Term]
    borrowed: Borrowed | None
    words: WordUses
    notes: tuple[str, ...]
    request: ExtensionRequest
    by_merges: "Extension | None" = None
    """The same request with merges only, if this one brings the base its first whole-word entries."""

    def at(self, number: int | None = None, **history: Any) -> Tokenizer:
        """The base with the first ``number`` new tokens, or with all. ``history`` goes into its provenance."""
        base = self.base
        tokens = [token for place, token in enumerate(self.tokens) if number is None or place < number or token.special]
        earlier, first = base.provenance, first_new_id(base)
        # Parts are always ids of the first base, the only ones that a pretrained model is sure to know.
        parts = dict(earlier.new_token_parts) | {
            new_id: tuple(old for part in token.parts for old in earlier.new_token_parts.get(part, (part,)))
            for new_id, token in enumerate(tokens, first)
        }
        origin = base_record(base, with_parts=False)
        if self.request.roles:
            origin["new_roles"] = list(dict(self.request.roles))
        provenance = Provenance(
            base=origin, new_token_parts=parts, model_type=earlier.model_type, **{"notes": self.notes, **history}
        )
        return with_jobs(build(base, tokens, name=f"{base.name}-extended", provenance=provenance), self.request)


def extend(
    base: Tokenizer,
    corpus: Iterable[str] | None = None,
    new_tokens: int = NEW_TOKENS,
    *,
    terms: Iterable[str] = (),
    from_tokenizer: Tokenizer | None = None,
    without: Iterable[str] = (),
    merges_only: bool = False,
    special_tokens: Iterable[str] = (),
    roles: Mapping[str, str] | None = None,
    rename: Mapping[str, str] | None = None,
    progress: Progress | bool = silent,
) -> Tokenizer:
    """``base`` with the ``new_tokens`` that save most on ``corpus``. Every old id stays.

    Each of ``terms`` becomes one token as well; ``provenance.notes`` names those that cannot. With
    ``from_tokenizer``, the new tokens are entries of that one. Tokens in ``without`` are passed over.
    ``merges_only`` keeps BPE to plain merges, for programs and classes that lack whole-word entries.

    ``special_tokens`` take new ids. ``rename={"<|reserved_0|>": "<|tool|>"}`` names a reserved one in place,
    and ``roles={"pad": "<|pad|>"}`` gives a token a job, adding it if need be.
    """
    wishes: dict[str, Any] = {  # any iterable: the request checks and copies them
        "terms": terms,
        "without": without,
        "special_tokens": special_tokens,
        "roles": roles or (),
        "rename": rename or (),
    }
    request = ExtensionRequest(new_tokens=new_tokens, from_tokenizer=from_tokenizer, merges_only=merges_only, **wishes)
    documents = None if corpus is None else as_corpus(corpus)
    with reporting(progress) as report:
        extension = learn_extension(base, documents, request, progress=report)
    notes = (*extension.notes, *whole_word_notes(extension))
    return extension.at(corpus=None if documents is None else documents.fingerprint(), notes=notes)


def learn_extension(
    base: Tokenizer, corpus: Iterable[str] | None, request: ExtensionRequest, *, progress: Progress = silent
) -> Extension:
    _check(base, corpus, request)
    progress(Step("Reading the vocabulary"))
    left_behind = left_behind_notes(base, "lacks the new tokens")
    base = with_names_taken(base, request)
    cutter = PreTokenizer(base, request.all_special_tokens)
    words = WordUses() if corpus is None else count_uses(corpus, cutter, progress)
    if corpus is not None and not words.counts:
        raise CorpusError(f"{base.name} finds no words in the corpus. Give one that holds text.")
    extension = _choose(base, cutter, words, request, progress)
    if not uses_whole_words(base) and any(is_whole_word(base, token) for token in extension.tokens):
        by_merges = _choose(base, cutter, words, replace(request, merges_only=True), progress)
        extension = replace(extension, by_merges=by_merges)
    return replace(extension, notes=(*extension.notes, *left_behind))


def _check(base: Tokenizer, corpus: Iterable[str] | None, request: ExtensionRequest) -> None:
    check_is_tokenizer(base, "The base")
    if base.model_type not in ("BPE", "WordPiece", "Unigram"):
        raise TokenizerError(
            f"{base.name} is a {base.model_type} tokenizer, which has no pieces to spell a new token with. "
            "Extend a BPE, WordPiece or Unigram one."
        )
    if request.terms or request.all_special_tokens:
        return
    if corpus is None and request.from_tokenizer is None:
        raise RecipeError(
            "There is nothing to take new tokens from. Give a corpus, terms or another tokenizer, or special tokens."
        )
    if not request.new_tokens:
        raise RecipeError(f"0 new tokens and no terms were asked for. Ask for some, such as {NEW_TOKENS}.")


def _choose(
    base: Tokenizer, cutter: PreTokenizer, words: WordUses, request: ExtensionRequest, progress: Progress
) -> Extension:
    vocabulary, lender = _vocabulary(base, cutter, request), request.from_tokenizer
    special = new_special_tokens(base, request)
    vocabulary.new |= {token.piece: token for token in special}
    terms = [add_term(term, vocabulary, cutter) for term in request.terms]
    named = len(vocabulary.new)
    offer = None if lender is None else Offer(lender, vocabulary, cutter)
    if words.counts:
        among = offer.pieces if offer else None
        pairs_only = request.merges_only and base.model_type == "BPE"
        choose_tokens(vocabulary, words, request.new_tokens, progress, among=among, pairs_only=pairs_only)
    elif offer is not None:
        offer.add_in_order(request.new_tokens, progress)

    found = len(vocabulary.new) - named
    notes = [*vocabulary.notes, *_refusals(terms), *spare_token_notes(base, special)]
    if found < request.new_tokens and (offer or words.counts):
        notes.append(_why_fewer(found, request, with_corpus=bool(words.counts)))
    borrowed = offer.outcome(found) if offer else None
    return Extension(base, list(vocabulary.new.values()), terms, borrowed, words, tuple(notes), request)


def _vocabulary(base: Tokenizer, cutter: PreTokenizer, request: ExtensionRequest) -> Vocabulary:
    struck = Struck(frozenset(request.without), frozenset(request.without_exactly))
    if base.model_type == "BPE":
        return BpeVocabulary(base, struck, cutter, merges_only=request.merges_only)
    if base.model_type == "WordPiece":
        return WordPieceVocabulary(base, struck)
    return UnigramVocabulary(base, struck)


def _refusals(terms: list[Term]) -> list[str]:
    """One note for them all, with a line for each."""
    refused = [term for term in terms if term.outcome == "refused"]
    lines = [f"{term.term!r} cannot be one token: {term.reason}." for term in refused[:_NAMED_REFUSALS]]
    if more := len(refused) - len(lines):
        lines.append(f"{counted(more, 'more term')} cannot be one token.")
    if special := [term.term for term in refused if term.should_be_special]:
        lines.append(Message(f"To add {special[0]!r} as a special token, use ", Setting("special_tokens"), "."))
    return [Message.joined("\n", lines)] if lines else []


def _why_fewer(found: int, request: ExtensionRequest, *, with_corpus: bool) -> str:
    lender = request.from_tokenizer
    if lender is None:
        why = "no other token would shorten this corpus"
    else:
        why = f"no other entry of {lender.name} " + ("would shorten this corpus" if with_corpus else "fits")
    return f"{found:,} of the {counted(request.new_tokens, 'token')} asked for could be added: {why}."
