"""What the files of a tokenizer are called, in a repo or in a folder."""

import base64
from collections.abc import Collection, Mapping

from tokenizer_lib.files import json_bytes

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
COPIED_FILES = (*OLDER_VOCABULARY_FILES, "tekken.json", SPELLINGS_FILE)
"""Other programs read these, so a saved copy of a pretrained tokenizer has them as they came."""

_GGUF = "It is a GGUF model, whose tokenizer only llama.cpp runs faithfully. Give the repo that it was converted from."
_MARIAN = (
    "It is a Marian tokenizer: two SentencePiece models and a table of their ids. "
    "To see one side's splits, give its source.spm or target.spm as a file."
)
_NO_VOCABULARY = (
    "It is a tokenizer like ByT5's, which has no vocabulary: each byte or character is a token. "
    "To count those, run: tokenizer-workbench corpus FILE"
)
UNOPENED = {"gguf": _GGUF, "marian": _MARIAN, "byt5": _NO_VOCABULARY, "canine": _NO_VOCABULARY}
"""What to tell of a format that is not opened here."""


def is_named_template(path: str) -> bool:
    return path.rpartition("/")[0] == TEMPLATES_FOLDER and path.endswith(".jinja")


def unopened_format(names: Collection[str], config: Mapping[str, object]) -> str | None:
    """For a folder without a ``tokenizer.json``: what it holds instead, if that is known and not opened here."""
    family = str(config.get("tokenizer_class") or config.get("model_type")).lower().removesuffix("tokenizer")
    if "source.spm" in names:
        family = "marian"
    elif any(name.endswith(".gguf") for name in names) and set(names).isdisjoint(MAIN_FILES):
        family = "gguf"
    return UNOPENED.get(family)


def rank_files(ranks: Mapping[bytes, int], pattern: str | None, special_tokens: Mapping[str, int]) -> dict[str, bytes]:
    """tiktoken's rank file, and beside it the two things that it does not hold."""
    settings = {"format_version": RANK_SETTINGS_VERSION, "pat_str": pattern, "special_tokens": dict(special_tokens)}
    return {
        RANK_FILES[0]: b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for token, rank in ranks.items()),
        RANK_SETTINGS_FILE: json_bytes(settings),
    }
