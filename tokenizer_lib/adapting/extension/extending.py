"""From a base and the options to the extended tokenizer."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from tokenizer_lib.adapting.checks import check_is_tokenizer
from tokenizer_lib.adapting.extension.borrowing import Borrowed, Offer
from tokenizer_lib.adapting.extension.bpe import BpeVocabulary
from tokenizer_lib.adapting.extension.building import build, first_new_id, is_whole_word, uses_whole_words
from tokenizer_lib.adapting.extension.options import NEW_TOKENS, ExtensionOptions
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
from tokenizer_lib.adapting.extension.wordpiece import WordPieceVocabulary
from tokenizer_lib.adapting.extension.words import DocumentRule, PreTokenizer, WordUses, count_uses
from tokenizer_lib.adapting.lineage import base_record, left_behind_notes
from tokenizer_lib.corpus import Corpus, as_corpus
from tokenizer_lib.errors import CorpusError, Message, RecipeError, Setting, TokenizerError
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.tokenizer import Provenance, Tokenizer
from tokenizer_lib.tokenizer.model_class import source_class
from tokenizer_lib.tokenizer.provenance import ChoiceNote
from tokenizer_lib.training.counts import count_cut_words
from tokenizer_lib.training.document_rule import rule_notes
from tokenizer_lib.wording import counted, listed

MERGES_ONLY = "Only merges were added, so that the model's own class and llama.cpp give the same ids."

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
    options: ExtensionOptions
    """With nothing left open."""
    chosen: tuple[str, ...] = ()
    """A sentence for each choice that was made for the user."""
    from_few_lines: bool = False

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
        if self.options.roles:
            origin["new_roles"] = list(dict(self.options.roles))
        provenance = Provenance(
            base=origin,
            new_token_parts=parts,
            model_type=earlier.model_type,
            from_few_lines=self.from_few_lines or earlier.from_few_lines,
            notes=(*self.notes, *map(ChoiceNote, self.chosen)),
            **history,
        )
        return with_jobs(build(base, tokens, name=f"{base.name}-extended", provenance=provenance), self.options)


def extend(
    base: Tokenizer,
    corpus: Iterable[str] | None = None,
    new_tokens: int = NEW_TOKENS,
    *,
    terms: Iterable[str] = (),
    from_tokenizer: Tokenizer | None = None,
    without: Iterable[str] = (),
    merges_only: bool | None = None,
    min_documents: int = ExtensionOptions.min_documents,
    special_tokens: Iterable[str] = (),
    roles: Mapping[str, str] | None = None,
    rename: Mapping[str, str] | None = None,
    progress: Progress | bool = silent,
) -> Tokenizer:
    """``base`` with the ``new_tokens`` that save most on ``corpus``. Every old id stays.

    Each of ``terms`` becomes one token as well; ``provenance.notes`` names those that cannot. With
    ``from_tokenizer``, the new tokens are entries of that one. Tokens in ``without`` are passed over.
    A BPE gets plain merges, which every program reads alike, unless it has whole-word entries or ``merges_only`` is
    false. A long token from the corpus must occur in ``min_documents`` documents.

    ``special_tokens`` take new ids. ``rename={"<|reserved_0|>": "<|tool|>"}`` names a reserved one in place,
    and ``roles={"pad": "<|pad|>"}`` gives a token a job, adding it if need be.
    """
    wishes: dict[str, Any] = {  # any iterable: the options check and copy them
        "terms": terms,
        "without": without,
        "special_tokens": special_tokens,
        "roles": roles or (),
        "rename": rename or (),
    }
    options = ExtensionOptions(
        new_tokens=new_tokens,
        from_tokenizer=from_tokenizer,
        merges_only=merges_only,
        min_documents=min_documents,
        **wishes,
    )
    documents = None if corpus is None else as_corpus(corpus)
    with reporting(progress) as report:
        extension = learn_extension(base, documents, options, progress=report)
    return extension.at(corpus=None if documents is None else documents.fingerprint())


def settle_extension(base: Tokenizer, options: ExtensionOptions, *, learns: bool) -> tuple[ExtensionOptions, list[str]]:
    """With a sentence for what was chosen."""
    adds_words = options.terms or (options.new_tokens and (learns or options.from_tokenizer))
    if options.merges_only is not None or base.model_type != "BPE" or not adds_words:
        return options, []
    if uses_whole_words(base):
        return replace(options, merges_only=False), [f"Whole words may be added, because {base.name} has such entries."]
    return replace(options, merges_only=True), [MERGES_ONLY]


def learn_extension(
    base: Tokenizer, corpus: Corpus | None, options: ExtensionOptions, *, progress: Progress = silent
) -> Extension:
    _check(base, corpus, options)
    options, chosen = settle_extension(base, _without_struck_special_tokens(base, options), learns=corpus is not None)
    progress(Step("Reading the vocabulary"))
    left_behind = left_behind_notes(base, "lacks the new tokens")
    base = with_names_taken(base, options)
    cutter = PreTokenizer(base, options.all_special_tokens)
    words = WordUses() if corpus is None else count_uses(corpus, cutter, progress)
    if corpus is not None and not words.counts:
        raise CorpusError(f"{base.name} finds no words in the corpus. Give one that holds text.")
    counts = None
    if corpus is not None and options.min_documents > 1 and options.new_tokens:
        counts = count_cut_words(corpus, cutter.cutting, options.min_documents, progress=progress)
    extension = _choose(base, cutter, words, DocumentRule(base, counts, options.min_documents), options, progress)
    about_rule = () if counts is None else rule_notes(counts.census, options.min_documents)
    notes = (*extension.notes, *left_behind, *_whole_word_note(extension), *about_rule)
    return replace(
        extension, notes=notes, chosen=tuple(chosen), from_few_lines=counts is not None and counts.census.is_too_short
    )


def _without_struck_special_tokens(base: Tokenizer, options: ExtensionOptions) -> ExtensionOptions:
    """A role goes with its token."""
    struck = {token for token in (*options.without, *options.without_exactly) if base.token_to_id(token) is None}
    struck -= set(dict(options.rename).values())
    return replace(
        options,
        special_tokens=[token for token in options.special_tokens if token not in struck],
        roles={role: token for role, token in dict(options.roles).items() if token not in struck},
    )


def _whole_word_note(extension: Extension) -> list[str]:
    whole = sum(is_whole_word(extension.base, token) for token in extension.tokens)
    if not whole or uses_whole_words(extension.base):
        return []
    readers = [source_class(extension.base), "llama.cpp", "whatever reads only vocab.json and merges.txt"]
    entries = counted(whole, "whole-word entry", "whole-word entries")
    return [f"It has {entries}, for which {listed(filter(None, readers))} will give other ids."]


def _check(base: Tokenizer, corpus: Iterable[str] | None, options: ExtensionOptions) -> None:
    check_is_tokenizer(base, "The base")
    if options.from_tokenizer is not None:
        check_is_tokenizer(options.from_tokenizer, "from_tokenizer")
    if base.model_type not in ("BPE", "WordPiece", "Unigram"):
        raise TokenizerError(
            f"{base.name} is a {base.model_type} tokenizer, which has no pieces to spell a new token with. "
            "Extend a BPE, WordPiece or Unigram one."
        )
    if options.terms or options.all_special_tokens:
        return
    if corpus is None and options.from_tokenizer is None:
        raise RecipeError(
            "There is nothing to take new tokens from. Give a corpus, terms or another tokenizer, or special tokens."
        )
    if not options.new_tokens:
        raise RecipeError(f"0 new tokens and no terms were asked for. Ask for some, such as {NEW_TOKENS}.")


def _choose(
    base: Tokenizer,
    cutter: PreTokenizer,
    words: WordUses,
    rule: DocumentRule,
    options: ExtensionOptions,
    progress: Progress,
) -> Extension:
    vocabulary, lender = _vocabulary(base, cutter, options), options.from_tokenizer
    special = new_special_tokens(base, options)
    vocabulary.new |= {token.piece: token for token in special}
    terms = [add_term(term, vocabulary, cutter) for term in options.terms]
    named = len(vocabulary.new)
    offer = None if lender is None else Offer(lender, vocabulary, cutter)
    if words.counts:
        pairs_only = bool(options.merges_only) and base.model_type == "BPE"
        # Merges reach one of the lender's words only by way of its parts.
        goals = "\0".join(piece for piece in offer.pieces if piece in words.counts) if offer and pairs_only else ""

        def is_wanted(piece: str) -> bool:
            is_offered = offer is None or piece in offer.pieces or piece in goals
            return is_offered and rule.allows(vocabulary.letters(piece))

        choose_tokens(vocabulary, words, options.new_tokens, progress, is_wanted=is_wanted, pairs_only=pairs_only)
    elif offer is not None:
        offer.add_in_order(options.new_tokens, progress)

    found = len(vocabulary.new) - named
    notes = [*vocabulary.notes, *_refusals(terms), *spare_token_notes(base, special)]
    if found < options.new_tokens and (offer or words.counts):
        notes.append(_why_fewer(found, options, rule, with_corpus=bool(words.counts)))
    borrowed = offer.outcome(found) if offer else None
    return Extension(base, list(vocabulary.new.values()), terms, borrowed, words, tuple(notes), options)


def _vocabulary(base: Tokenizer, cutter: PreTokenizer, options: ExtensionOptions) -> Vocabulary:
    struck = Struck(frozenset(options.without), frozenset(options.without_exactly))
    if base.model_type == "BPE":
        return BpeVocabulary(base, struck, cutter, merges_only=bool(options.merges_only))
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


def _why_fewer(found: int, options: ExtensionOptions, rule: DocumentRule, *, with_corpus: bool) -> str:
    lender = options.from_tokenizer
    if lender is None:
        why = "no other token would shorten this corpus"
    else:
        why = f"no other entry of {lender.name} " + ("would shorten this corpus" if with_corpus else "fits")
    if rule.has_refused:
        why += f", except long ones that occur in under {options.min_documents} documents"
    return f"{found:,} of the {counted(options.new_tokens, 'token')} asked for could be added: {why}."
