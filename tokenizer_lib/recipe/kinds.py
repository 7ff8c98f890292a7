"""The kinds of tokenizer, as records of what each can do. Other code asks the record, and never tests a name.

To add a kind, list its record here and its learner in ``training/learners.py``.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

from tokenizer_lib.wording import listed

ModelType = Literal["BPE", "WordPiece", "Unigram", "WordLevel"]
Splitting = Literal["gpt2", "gpt4", "o200k", "qwen35", "whitespace", "bert", "metaspace", "albert", "pattern"]

BY_PATTERN: Splitting = "pattern"
"""The splitting of a recipe that has a pattern of its own. It is filled in, not picked."""
MARKING_SPACES: tuple[Splitting, ...] = ("metaspace", "albert")
"""These spell a space as ▁. ALBERT's also makes one space of any run of whitespace."""
SPLITTINGS: tuple[Splitting, ...] = tuple(name for name in get_args(Splitting) if name != BY_PATTERN)

MOST_WORDS = 4
"""In one token of a kind that has phrases."""


@dataclass(frozen=True, kw_only=True)
class Kind:
    name: str
    title: str
    advice: str = ""
    """When to pick it, in one line."""

    # What its file is like.
    model: ModelType
    byte_level: bool = False
    """It spells all text in 256 letters, one for each byte, and so needs no unknown token."""
    continuation_prefix: str | None = None
    """It throws spaces away, and marks the pieces inside a word with this."""
    sentencepiece: bool = False
    """A SentencePiece model does its encoding."""
    phrases: bool = False
    """Its tokens may span words. Its splitting shapes what is learnt first, and its file cuts only stretches."""
    baseline: bool = False
    """It learns no pieces, but lists the corpus's words or characters. Nobody looks for the best kind among these."""

    # What a recipe gets where it does not say.
    splittings: tuple[Splitting, ...] = ("metaspace", "gpt2", "gpt4", "o200k", "qwen35", "whitespace")
    """Those that the kind can undo when decoding, the default first."""
    special_tokens: tuple[str, ...] = ("<unk>", "<s>", "</s>", "<pad>")
    template: str = "A"
    max_token_length: int = 32

    # What it can do.
    byte_fallback: bool = True
    merges_across_spaces: bool = False
    has_min_frequency: bool = True
    takes_pattern: bool = True
    """The user's own regular expression can cut its words."""
    learns_from_counts: bool = True
    """Word counts are enough for it, so it can use saved counts and a cluster."""
    slow: bool = False
    """Each size takes seconds for every megabyte of text."""
    engines: tuple[str, ...] = ("workbench", "tokenizers")
    """What can train it, the default first."""
    sampling: Literal["dropout", "alpha"] | None = None
    """The option of ``encode`` that draws random splits."""
    alternative: str = "char-bpe"
    """The kind to suggest where this one cannot do what was asked."""

    @property
    def in_characters(self) -> str:
        """The kind to suggest where the trouble is that this one spells in bytes."""
        return KINDS[self.alternative].alternative if KINDS[self.alternative].byte_level else self.alternative

    @property
    def shows_learning(self) -> bool:
        """It is a BPE whose merges our own learner picks, so each choice can be watched."""
        return self.model == "BPE" and "workbench" in self.engines and not self.baseline

    @property
    def lists_characters(self) -> bool:
        return self.baseline and self.model != "WordLevel"

    @property
    def word_marks(self) -> dict[str, str]:
        """How its entries mark the edges of a word, as arguments of a model."""
        return {"continuing_subword_prefix": self.continuation_prefix} if self.continuation_prefix else {}


def _sentencepiece(model: ModelType, sampling: Literal["dropout", "alpha"], alternative: str) -> Kind:
    return Kind(
        name=f"sentencepiece-{model.lower()}",
        title=f"SentencePiece {model}",
        advice=f"Pick it if your tools need a .model file of {model}, or random splits in training.",
        model=model,
        sentencepiece=True,
        splittings=("metaspace",),
        max_token_length=16,
        merges_across_spaces=True,
        has_min_frequency=False,
        takes_pattern=False,
        learns_from_counts=False,
        engines=("sentencepiece",),
        sampling=sampling,
        alternative=alternative,
    )


def _superwords(model: ModelType, advice: str, *, slow: bool = False) -> Kind:
    return Kind(
        name=f"superword-{model.lower()}",
        title=f"Superword {model}",
        advice=advice,
        model=model,
        byte_level=True,
        phrases=True,
        splittings=("gpt4", "gpt2", "o200k", "qwen35", "whitespace"),
        special_tokens=("<|endoftext|>",),
        max_token_length=128,
        byte_fallback=False,
        takes_pattern=False,
        learns_from_counts=False,
        slow=slow,
        engines=("workbench",),
        alternative="bpe",
    )


KINDS: dict[str, Kind] = {
    kind.name: kind
    for kind in (
        Kind(
            name="bpe",
            title="Byte-level BPE",
            advice="Pick it for a GPT-style model, or if unsure: it keeps any text exactly.",
            model="BPE",
            byte_level=True,
            splittings=("gpt2", "gpt4", "o200k", "qwen35", "whitespace"),
            special_tokens=("<|endoftext|>",),
            max_token_length=128,
            byte_fallback=False,
        ),
        Kind(
            name="char-bpe",
            title="Character BPE",
            advice="Pick it for entries of whole characters, as Llama 2 and Gemma have.",
            model="BPE",
        ),
        Kind(
            name="wordpiece",
            title="WordPiece",
            advice="Pick it for a BERT-style encoder. It does not keep spacing.",
            model="WordPiece",
            continuation_prefix="##",
            splittings=("bert", "whitespace"),
            special_tokens=("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"),
            template="[CLS] A [SEP]",
            takes_pattern=False,
            byte_fallback=False,
        ),
        Kind(
            name="unigram",
            title="Unigram",
            advice="Pick it for a T5-style model, or for languages with many word endings.",
            model="Unigram",
            splittings=(*Kind.splittings, "albert"),
            max_token_length=16,
        ),
        _sentencepiece("BPE", "dropout", "char-bpe"),
        _sentencepiece("Unigram", "alpha", "unigram"),
        _superwords("BPE", "Pick it for fewer tokens: common phrases become tokens too."),
        _superwords(
            "Unigram", "Pick it for the fewest tokens, phrases included, if training may take longer.", slow=True
        ),
        Kind(
            name="word",
            title="Whole words",
            advice="Pick it as a baseline: a token a word, and rare words are lost.",
            model="WordLevel",
            baseline=True,
            splittings=("gpt2", "gpt4", "o200k", "qwen35", "whitespace", "metaspace"),
            byte_fallback=False,
            engines=("workbench",),
        ),
        Kind(
            name="char",
            title="Single characters",
            advice="Pick it as a baseline: a token a character, and unseen ones are lost.",
            model="BPE",
            baseline=True,
            splittings=("whitespace", "gpt2", "gpt4", "o200k", "qwen35", "metaspace"),
            byte_fallback=False,
            engines=("workbench",),
        ),
    )
}

WORD_LEVEL = Kind(name="wordlevel", title="Word-level", model="WordLevel", byte_fallback=False, engines=())
"""A list of words that was not trained here."""


def kinds_that(can: Callable[[Kind], object]) -> str:
    """For a message: ``kinds_that(lambda kind: kind.sampling)`` is "sentencepiece-bpe or sentencepiece-unigram"."""
    return listed((kind.name for kind in KINDS.values() if can(kind)), "or")


def kind_of_file(model: ModelType, *, byte_level: bool, sentencepiece: bool, saved: str | None = None) -> Kind:
    """The kind that was ``saved`` with a tokenizer if its files bear that out, and else the first that fits them."""
    fitting = [kind for kind in KINDS.values() if (kind.model, kind.sentencepiece) == (model, sentencepiece)]
    fitting = [kind for kind in fitting if kind.name == saved or not (kind.baseline or kind.phrases)]
    return max(fitting, key=lambda kind: (kind.byte_level == byte_level, kind.name == saved), default=WORD_LEVEL)
