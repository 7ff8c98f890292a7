"""Named recipes. Each is open to changes: ``PRESETS["domain"].changed(kind="wordpiece")``."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

from tokenizer_lib.options import Option, option
from tokenizer_lib.recipe.chat_markers import CHATML
from tokenizer_lib.recipe.recipe import Recipe
from tokenizer_lib.recipe.roles import Roles

PRESETS: dict[str, Recipe] = {
    "gpt2": Recipe(
        vocab_size=50_257,
        splitting="gpt2",
        roles=Roles(bos="<|endoftext|>", eos="<|endoftext|>", unk="<|endoftext|>"),
    ),
    "gpt4": Recipe(
        vocab_size=100_261,
        splitting="gpt4",
        special_tokens=("<|endoftext|>", "<|fim_prefix|>", "<|fim_middle|>", "<|fim_suffix|>", "<|endofprompt|>"),
    ),
    "chat": Recipe(
        vocab_size=32_000,
        splitting="o200k",
        special_tokens=("<|endoftext|>", "<|im_start|>", "<|im_end|>"),
        whole_tokens=("<think>", "</think>", "<tool_call>", "</tool_call>"),
        # Trainers hide the pad token from the loss. If it were also EOS, a model would never learn to stop.
        roles=Roles(pad="<|endoftext|>", eos="<|im_end|>"),
        chat_template=CHATML,
    ),
    "bert": Recipe(kind="wordpiece", vocab_size=30_522, lowercase=True, strip_accents=True, bert_cleanup=True),
    "albert": Recipe(
        kind="unigram",
        vocab_size=10_048,
        replacements=(("``", '"'), ("''", '"')),
        special_tokens=("[CLS]", "[SEP]", "<unk>", "<pad>", "[MASK]"),
        roles=Roles(pad="<pad>", bos="[CLS]", eos="[SEP]", unk="<unk>", mask="[MASK]", cls="[CLS]", sep="[SEP]"),
        template="[CLS] A [SEP]",
    ),
    "llama": Recipe(
        kind="sentencepiece-bpe", vocab_size=32_000, unicode_form="NFKC", split_digits=True, template="A </s>"
    ),
    "translation": Recipe(
        kind="wordpiece",
        vocab_size=32_000,
        unicode_form="NFC",
        lowercase=True,
        special_tokens=("[PAD]", "[BOS]", "[EOS]", "[UNK]"),
        template="[BOS] A [EOS]",
    ),
    "domain": Recipe(
        vocab_size=30_000,
        unicode_form="NFD",
        lowercase=True,
        strip_accents=True,
        special_tokens=("<unk>", "<pad>", "<mask>", "<s>", "</s>"),
        roles=Roles(pad="<pad>", bos="<s>", eos="</s>", unk="<unk>", mask="<mask>", cls="<s>", sep="</s>"),
        template="<s> A </s>",
        pair_template="<s> A </s> </s> B:0 </s>",  # RoBERTa has one type id
    ),
    "roberta": Recipe(
        vocab_size=50_265,
        splitting="gpt2",
        special_tokens=("<s>", "<pad>", "</s>", "<unk>", "<mask>"),
        roles=Roles(pad="<pad>", bos="<s>", eos="</s>", unk="<unk>", mask="<mask>", cls="<s>", sep="</s>"),
        template="<s> A </s>",
        pair_template="<s> A </s> </s> B:0 </s>",
    ),
}
# AlbertTokenizer gives unknown text the id 1, has no byte fallback, and drops the spacing.
PRESETS["albert-class"] = PRESETS["albert"].changed(
    special_tokens=("<pad>", "<unk>", "[CLS]", "[SEP]", "[MASK]"), byte_fallback=False, splitting="albert"
)

DESCRIPTIONS = {
    "gpt2": "GPT-2's pipeline: byte-level BPE that keeps all text.",
    "gpt4": "GPT-4's pipeline: byte-level BPE, better at code, with numbers in threes.",
    "chat": "For a new chat model: byte-level BPE with GPT-4o's splitting, and ChatML's tokens and template.",
    "bert": "Uncased BERT's pipeline: WordPiece without case or accents.",
    "albert": "Unigram with ALBERT's special tokens and quotation marks.",
    "llama": "SentencePiece BPE with NFKC, single digits and byte fallback.",
    "translation": "Lowercase WordPiece with BOS and EOS, for one side of a translation model.",
    "domain": "Byte-level BPE without case or accents, with RoBERTa's template. Also works as WordPiece.",
    "roberta": "RoBERTa's pipeline, which keeps all text. It fits the class RobertaTokenizer.",
    "albert-class": "The albert preset as the class AlbertTokenizer needs it: no byte fallback, and spacing is lost.",
}


@dataclass(frozen=True, kw_only=True)
class Start:
    """What a recipe's fields are changes to: one of these, or else the defaults."""

    preset: str | None = option(
        None, Option("Preset", "Start from a preset.", "NAME", "Recipe", choices=PRESETS, unset="none")
    )
    recipe: str | None = option(
        None, Option("Recipe", "Start from saved training options: JSON, or a tokenizer's folder.", "FILE", "Recipe")
    )
    like: str | None = option(
        None,
        Option(
            "Like", "Copy the pipeline of a tokenizer, such as gpt2, but not its vocabulary.", "TOKENIZER", "Recipe"
        ),
    )


def has_start(choices: Mapping[str, object]) -> bool:
    """Whether these keywords of ``train`` name a whole recipe to start from."""
    return any(choices.get(field.name) is not None for field in fields(Start))
