"""Requests that look at tokenizers: splitting, comparing and inspecting."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tokenizer_lib.analysis.compare.prices import Price, parse_prices, spell_prices
from tokenizer_lib.analysis.inspect.vocabulary_filter import VocabularyFilter
from tokenizer_lib.corpus.formats.chat_messages import Conversation
from tokenizer_lib.corpus.options import ALIGNED_COLUMN, ENCODING, FORMAT, HEADER
from tokenizer_lib.options import Option, option
from tokenizer_lib.packing.token_files.options import CONTEXT_LENGTH
from tokenizer_lib.recipe.chat_markers import CHATML
from tokenizer_lib.settings import DEFAULT_CONTEXT_LENGTH, Limits
from tokenizer_lib.workflows.repeat import changed_flags, command_line, folder_name
from tokenizer_lib.workflows.sources import CorpusSource, Place, TokenizerSource, TypedTokenizer, corpus_flags

_BORROW_TEMPLATE = Option(
    "Template to borrow",
    f"For a tokenizer that has no chat template: `{CHATML}`, or a tokenizer that has one.",
    "TOKENIZER",
    parse=lambda typed: typed if typed == CHATML else TypedTokenizer(typed),
    spell=lambda lender: lender if isinstance(lender, str) else lender.argument,
)


@dataclass(frozen=True)
class SplitRequest:
    tokenizers: Sequence[TokenizerSource]
    text: str
    special_as_text: bool = option(
        False, Option("Read special tokens as ordinary text", "Split text such as `</s>` like any other text.")
    )
    shown: int | None = None
    """Keep only the segments that start within so many characters."""

    @property
    def command(self) -> str:
        return command_line("show", *_arguments(self.tokenizers), "--text", self.text, *changed_flags(self))


@dataclass(frozen=True)
class PromptRequest:
    tokenizers: Sequence[TokenizerSource]
    conversation: Conversation
    add_generation_prompt: bool = option(
        False, Option("Open the assistant's reply", "End the prompt with the start of the assistant's reply.")
    )
    borrow_template: TokenizerSource | str | None = option(None, _BORROW_TEMPLATE)
    shown: int | None = None

    @property
    def command(self) -> str:
        file, row = self.conversation.file or "conversation.json", self.conversation.row
        words = ["--conversation", file, *(["--row", row] if row > 1 else []), *changed_flags(self)]
        return command_line("show", *_arguments(self.tokenizers), *words)


@dataclass(frozen=True)
class CompareRequest:
    tokenizers: Sequence[TokenizerSource]
    corpus: CorpusSource
    baseline: str | None = option(
        None, Option("Baseline", "Savings are against this one.", "TOKENIZER", unset="the first")
    )
    context_length: int = option(
        DEFAULT_CONTEXT_LENGTH, Option("Context length, in tokens", "Count the documents over so many tokens.", "N")
    )
    whole_corpus: bool = option(
        False,
        Option("Also score text that a tokenizer trained on", "Score all of it, even if a tokenizer trained on it."),
    )
    explain: bool = True
    """Also find the words and documents behind the scores, which reads the corpus again."""
    top: int = 10
    price: Price | None = option(
        None,
        Option(
            "Price per million tokens",
            "Gives the cost at this price per million tokens: one number, or NAME=NUMBER for each tokenizer.",
            "PRICE",
            example="2.50",
            repeated=True,
            parse=parse_prices,
            spell=spell_prices,
        ),
    )
    borrow_template: TokenizerSource | str | None = option(None, _BORROW_TEMPLATE)

    @property
    def command(self) -> str:
        words = [*_arguments(self.tokenizers), *corpus_flags(self.corpus), *changed_flags(self)]
        return command_line("compare", *words, *(["--report", "report.html"] if self.explain else []))


@dataclass(frozen=True)
class LanguagesRequest:
    tokenizers: Sequence[TokenizerSource]
    texts: Mapping[str, Place | Iterable[str]] | None = None
    """The file or the sentences of each language, or one file of them all. None for the bundled sample."""
    reference: str | None = option(
        None,
        Option(
            "Reference language", "The others are compared with it.", "LANGUAGE", unset="English, or else the first"
        ),
    )
    encoding: str | None = option(None, ENCODING)
    limits: Limits | None = None
    column: str | None = option(None, ALIGNED_COLUMN)
    format: str | None = option(None, FORMAT)
    header: bool | None = option(None, HEADER)

    @property
    def arguments(self) -> list[str]:
        words = _arguments(self.tokenizers)
        for language, text in (self.texts or {}).items():
            file = text.argument if isinstance(text, Place) else f"{folder_name(language)}.txt"
            words += ["--file", file if file == language else f"{language}={file}"]
        return [*words, *changed_flags(self)]

    @property
    def command(self) -> str:
        return command_line("languages", *self.arguments, "--report", "report.html")


@dataclass(frozen=True)
class VocabularyRequest:
    tokenizer: TokenizerSource
    corpus: CorpusSource | None = None
    wanted: VocabularyFilter = field(default_factory=VocabularyFilter)
    memo: Path | None = None
    """A file that keeps the whole table for this tokenizer and corpus, so that the next search is quick."""

    @property
    def command(self) -> str:
        words = [self.tokenizer.argument, *corpus_flags(self.corpus), *changed_flags(self.wanted)]
        return command_line("inspect", "vocabulary", *words)


@dataclass(frozen=True)
class CheckRequest:
    tokenizer: TokenizerSource
    corpus: CorpusSource | None = None
    up_to: str | None = option(
        None,
        Option(
            "Allowed changes",
            "What a round trip may change: NFC, NFD, NFKC, NFKD, case, accents, spacing or nothing.",
            "CHANGES",
            example="NFKC,spacing",
            unset="spacing, and what the tokenizer's own normalizer does",
        ),
    )
    strict: bool = option(False, Option("Strict", "Exit 1 on a warning too."))
    context_length: int | None = option(None, CONTEXT_LENGTH)

    @property
    def command(self) -> str:
        return command_line("check", self.tokenizer.argument, *corpus_flags(self.corpus), *changed_flags(self))


@dataclass(frozen=True)
class VerifyRequest:
    tokenizer: TokenizerSource
    corpus: CorpusSource | None = None
    python: Sequence[str] = option(
        (),
        Option("Python", "Also try the tokenizers of this Python or environment, such as 1.0.", "PATH", repeated=True),
    )
    only: Sequence[str] = option(
        (), Option("Runtimes", "Try only this runtime, and exit 1 unless it is the same.", "RUNTIME", repeated=True)
    )

    @property
    def command(self) -> str:
        return command_line("verify", self.tokenizer.argument, *corpus_flags(self.corpus), *changed_flags(self))


@dataclass(frozen=True)
class DiffRequest:
    old: TokenizerSource
    new: TokenizerSource
    corpus: CorpusSource | None = None

    @property
    def command(self) -> str:
        return command_line("diff", self.old.argument, self.new.argument, *corpus_flags(self.corpus))


@dataclass(frozen=True)
class SurveyRequest:
    """A tokenizer's vocabulary and its health together."""

    check: CheckRequest
    memo: Path

    def vocabulary(self, wanted: VocabularyFilter) -> VocabularyRequest:
        return VocabularyRequest(self.check.tokenizer, self.check.corpus, wanted, self.memo)

    @property
    def command(self) -> str:
        return self.check.command


@dataclass(frozen=True)
class StagesRequest:
    tokenizer: TokenizerSource
    text: str

    @property
    def command(self) -> str:
        return command_line("inspect", "stages", self.tokenizer.argument, "--text", self.text)


@dataclass(frozen=True)
class StepsRequest:
    tokenizer: TokenizerSource
    text: str
    splits: int = option(5, Option("Splits", "For Unigram: the splits to show of each word.", "N"))

    @property
    def command(self) -> str:
        return command_line("inspect", "merges", self.tokenizer.argument, "--text", self.text, *changed_flags(self))


@dataclass(frozen=True)
class IdsRequest:
    tokenizer: TokenizerSource
    ids: str

    @property
    def command(self) -> str:
        return command_line("inspect", "ids", self.tokenizer.argument, self.ids)


def _arguments(sources: Iterable[TokenizerSource]) -> list[str]:
    return [source.argument for source in sources]
