"""What the files of a tokenizer are called, in a repo or in a folder."""

import base64
import re
from collections.abc import Collection, Mapping

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.files import json_bytes
from tokenizer_lib.wording import listed

SENTENCEPIECE_FILES = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "sentencepiece.model", "spm.model")
OLDER_VOCABULARY_FILES = (*SENTENCEPIECE_FILES, "vocab.txt", "vocab.json", "merges.txt")
RANK_FILES = ("tokenizer.tiktoken", "tiktoken.model")
MAIN_FILES = ("tokenizer.json", *OLDER_VOCABULARY_FILES, *RANK_FILES, "tekken.json")
"""A tokenizer has at least one of these."""

RANK_SETTINGS_FILE, RANK_SETTINGS_VERSION = "tiktoken.json", 1
PIPELINE_FILE, PIPELINE_VERSION = "tokenizer_pipeline.json", 1
SPELLINGS_FILE = "normalizer.json"  # Whisper's British and American spellings
TEMPLATE_FILE, TEMPLATES_FOLDER = "chat_template.jinja", "additional_chat_templates"
SETTINGS_FILES = (
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    TEMPLATE_FILE,
    "config.json",
    "workbench.json",
    RANK_SETTINGS_FILE,
    PIPELINE_FILE,
    SPELLINGS_FILE,
)
GENERATION_FILE = "generation_config.json"
"""The model's file, which is only read for the tokens that stop it."""
COPIED_FILES = (*OLDER_VOCABULARY_FILES, "tekken.json", SPELLINGS_FILE)
"""Other programs read these, so a saved copy of a pretrained tokenizer has them as they came."""

QUANTISATION = re.compile(r"(?:^|[-._])(?:UD-)?(?:[IT]?Q\d\w*|(?:B|MX)?FP?\d+\w*)(?=$|[-.])", re.IGNORECASE)
"""As it stands in the name of a GGUF file or of its folder, such as Q4_K_M."""
_NO_LANGUAGE_MODEL = re.compile("mmproj|imatrix|-(?!00001)\\d{5}-of-", re.IGNORECASE)

_MARIAN = (
    "It is a Marian tokenizer: two SentencePiece models and a table of their ids. "
    "To see one side's splits, give its source.spm or target.spm as a file."
)
_NO_VOCABULARY = (
    "It is a tokenizer like ByT5's, which has no vocabulary: each byte or character is a token. "
    "To count those, run: tokenizer-workbench corpus FILE"
)
UNOPENED = {"marian": _MARIAN, "byt5": _NO_VOCABULARY, "canine": _NO_VOCABULARY}
"""What to tell of a format that is not opened here."""


def is_named_template(path: str) -> bool:
    return path.rpartition("/")[0] == TEMPLATES_FOLDER and path.endswith(".jinja")


def unopened_format(names: Collection[str], config: Mapping[str, object]) -> str | None:
    """For a folder without a ``tokenizer.json``: what it holds instead, if that is known and not opened here."""
    family = str(config.get("tokenizer_class") or config.get("model_type")).lower().removesuffix("tokenizer")
    if "source.spm" in names:
        family = "marian"
    return UNOPENED.get(family)


def only_rank_file(names: Collection[str]) -> str | None:
    """Phi-3-small has no other main file than a ``cl100k_base.tiktoken``."""
    found = [name for name in names if name.endswith(".tiktoken")]
    return found[0] if len(found) == 1 and set(names).isdisjoint(MAIN_FILES) else None


def is_gguf(name: str) -> bool:
    return name.lower().endswith(".gguf")


def gguf_among(names: Collection[str]) -> str | None:
    """The file to take the tokenizer from. The quantisations of one model all hold the same, each in its first part."""
    files = sorted(name for name in names if is_gguf(name) and not _NO_LANGUAGE_MODEL.search(name))
    by_model = {QUANTISATION.sub("", re.sub(r"-\d{5}-of-\d{5}", "", name)).lower(): name for name in reversed(files)}
    if len(by_model) > 1:
        examples = listed(sorted(by_model.values())[:6])
        raise TokenizerError(f"It holds GGUF files of several models, such as {examples}. Give one of those files.")
    return files[0] if files else None


def rank_files(ranks: Mapping[bytes, int], pattern: str | None, special_tokens: Mapping[str, int]) -> dict[str, bytes]:
    """tiktoken's rank file, and beside it the two things that it does not hold."""
    settings = {"format_version": RANK_SETTINGS_VERSION, "pat_str": pattern, "special_tokens": dict(special_tokens)}
    return {
        RANK_FILES[0]: b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for token, rank in ranks.items()),
        RANK_SETTINGS_FILE: json_bytes(settings),
    }
