"""From a base and a request to the extended tokenizer."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tokenizer_lib.adapting.extension.borrowing import Borrowed, Offer
from tokenizer_lib.adapting.extension.bpe import BpeVocabulary
from tokenizer_lib.adapting.extension.building import build, first_new_id, left_behind_notes
from tokenizer_lib.adapting.extension.request import NEW_TOKENS, ExtensionRequest, check_is_tokenizer
from tokenizer_lib.adapting.extension.selection import choose_tokens
from tokenizer_lib.adapting.extension.terms import Term, add_term
from tokenizer_lib.adapting.extension.unigram import UnigramVocabulary
from tokenizer_lib.adapting.extension.vocabulary import NewToken, Struck, Vocabulary
from tokenizer_lib.adapting.extension.wordpiece import WordPieceVocabulary
from tokenizer_lib.adapting.extension.words import PreTokenizer, WordUses, count_uses
from tokenizer_lib.corpus import as_corpus
from tokenizer_lib.errors import CorpusError, RecipeError, TokenizerError
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.recipe.kinds import kind_of_file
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

    def at(self, number: int | None = None, **history: Any) -> Tokenizer:
        """The base with the first ``number`` new tokens, or with all. ``history`` goes into its provenance."""
        base, tokens = self.base, self.tokens[:number]
        earlier, first = base.provenance, first_new_id(base)
        # Parts are always ids of the first base, the only ones that a pretrained model is sure to know.
        parts = dict(earlier.new_token_parts) | {
            new_id: tuple(old for part in token.parts for old in earlier.new_token_parts.get(part, (part,)))
            for new_id, token in enumerate(tokens, first)
        }
        origin = {
            "name": base.name,
            "vocab_size": first,
            "hub_repo": earlier.hub_repo,
            "hub_commit": earlier.hub_commit,
        }
        traits = base.traits
        if traits != kind_of_file(traits.model, byte_level=traits.byte_level, sentencepiece=traits.sentencepiece):
            origin["kind"] = traits.name  # its files alone would pass for another kind
        provenance = Provenance(
            base=origin | ({"base": dict(earlier.base)} if earlier.base else {}),
            new_token_parts=parts,
            model_type=earlier.model_type,
            notes=self.notes,
            **history,
        )
        return build(base, tokens, name=f"{base.name}-extended", provenance=provenance)


def extend(
    base: Tokenizer,
    corpus: Iterable[str] | None = None,
    new_tokens: int = NEW_TOKENS,
    *,
    terms: Iterable[str] = (),
    from_tokenizer: Tokenizer | None = None,
    without: Iterable[str] = (),
    merges_only: bool = False,
    progress: Progress = silent,
) -> Tokenizer:
    """``base`` with the ``new_tokens`` that save most on ``corpus``. Every old id stays.

    Each of ``terms`` becomes one token as well; ``provenance.notes`` names those that cannot. With
    ``from_tokenizer``, the new tokens are entries of that one. Tokens in ``without`` are passed over.
    ``merges_only`` keeps BPE to plain merges, for formats and classes that lack whole-word entries.
    """
    wishes: dict[str, Any] = {"terms": terms, "without": without}  # any iterable: the request checks and copies them
    request = ExtensionRequest(new_tokens=new_tokens, from_tokenizer=from_tokenizer, merges_only=merges_only, **wishes)
    documents = None if corpus is None else as_corpus(corpus)
    extension = learn_extension(base, documents, request, progress=progress)
    return extension.at(corpus=None if documents is None else documents.fingerprint())


def learn_extension(
    base: Tokenizer, corpus: Iterable[str] | None, request: ExtensionRequest, *, progress: Progress = silent
) -> Extension:
    check_is_tokenizer(base, "The base")
    lender = request.from_tokenizer
    if not request.terms and corpus is None and lender is None:
        raise RecipeError("There is nothing to take new tokens from. Give a corpus, terms or another tokenizer.")
    if not request.terms and not request.new_tokens:
        raise RecipeError(f"0 new tokens and no terms were asked for. Ask for some, such as {NEW_TOKENS}.")
    progress(Step("Reading the vocabulary"))
    cutter = PreTokenizer(base)
    vocabulary = _vocabulary(base, cutter, request)
    terms = [add_term(term, vocabulary, cutter) for term in request.terms]
    for_terms = len(vocabulary.new)
    offer = None if lender is None else Offer(lender, vocabulary, cutter)
    words = WordUses() if corpus is None else count_uses(corpus, cutter, progress)
    if corpus is not None:
        if not words.counts:
            raise CorpusError(f"{base.name} finds no words in the corpus. Give one that holds text.")
        choose_tokens(vocabulary, words, request.new_tokens, progress, among=offer.pieces if offer else None)
    elif offer is not None:
        offer.add_in_order(request.new_tokens, progress)

    notes = [*vocabulary.notes, *_refusals(terms), *left_behind_notes(base)]
    if (found := len(vocabulary.new) - for_terms) < request.new_tokens and (offer or corpus is not None):
        notes.append(_why_fewer(found, request, with_corpus=corpus is not None))
    return Extension(
        base, list(vocabulary.new.values()), terms, offer.outcome() if offer else None, words, tuple(notes)
    )


def _vocabulary(base: Tokenizer, cutter: PreTokenizer, request: ExtensionRequest) -> Vocabulary:
    struck = Struck(frozenset(request.without), frozenset(request.without_exactly))
    if base.model_type == "BPE":
        return BpeVocabulary(base, struck, cutter, merges_only=request.merges_only)
    if base.model_type == "WordPiece":
        return WordPieceVocabulary(base, struck)
    if base.model_type == "Unigram":
        return UnigramVocabulary(base, struck)
    raise TokenizerError(
        f"{base.name} is a {base.model_type} tokenizer, which has no pieces to spell a new token with. "
        "Extend a BPE, WordPiece or Unigram one."
    )


def _refusals(terms: list[Term]) -> list[str]:
    """One note for them all, with a line for each."""
    refused = [term for term in terms if term.outcome == "refused"]
    lines = [f"{term.term!r} cannot be one token: {term.reason}." for term in refused[:_NAMED_REFUSALS]]
    if more := len(refused) - len(lines):
        lines.append(f"{counted(more, 'more term')} cannot be one token.")
    return ["\n".join(lines)] if lines else []


def _why_fewer(found: int, request: ExtensionRequest, *, with_corpus: bool) -> str:
    lender = request.from_tokenizer
    if lender is None:
        why = "no other token would shorten this corpus"
    else:
        why = f"no other entry of {lender.name} " + ("would shorten this corpus" if with_corpus else "fits")
    return f"{found:,} of the {counted(request.new_tokens, 'token')} asked for could be added: {why}."
