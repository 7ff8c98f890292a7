"""A tokenizer's stages as the Python that rebuilds them, for formats whose files hold only a vocabulary."""

import re
from typing import Any

from tokenizer_lib.export.formats.format import literal
from tokenizer_lib.internals import stage_steps
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.transformers_config import TOKEN_FLAGS

# The steps whose constructors take just what their JSON holds.
_REBUILT = {
    "normalizer": {"BertNormalizer", "Lowercase", "NFC", "NFD", "NFKC", "NFKD", "Prepend", "Replace", "StripAccents"},
    "pre_tokenizer": {
        "BertPreTokenizer",
        "ByteLevel",
        "Digits",
        "Punctuation",
        "Split",
        "Whitespace",
        "WhitespaceSplit",
    },
    "decoder": {"ByteLevel", "Replace", "WordPiece"},
}


def unspeakable_step(tokenizer: Tokenizer) -> str | None:
    """The first step that a few lines of Python cannot rebuild."""
    steps = ((stage, step["type"]) for stage in _REBUILT for step in stage_steps(getattr(tokenizer.library, stage)))
    return next((name for stage, name in steps if name not in _REBUILT[stage]), None)


def pipeline_source(tokenizer: Tokenizer, model_source: str) -> str:
    lines = [f"tokenizer = Tokenizer({model_source})"]
    modules = ["models"]
    for stage in _REBUILT:
        if calls := [_call(stage, step) for step in stage_steps(getattr(tokenizer.library, stage))]:
            modules.append(f"{stage}s")
            steps = calls[0] if len(calls) == 1 else f"{stage}s.Sequence({_list(calls)})"
            lines.append(f"tokenizer.{stage} = {steps}")
    if tokens := [_added_token(token) for token in tokenizer.added_tokens.values()]:
        lines.append(f"tokenizer.add_tokens({_list(tokens)})")
    classes = (
        (["AddedToken"] if tokens else [])
        + (["Regex"] if any("Regex(" in line for line in lines) else [])
        + ["Tokenizer"]
    )
    return f"from tokenizers import {', '.join(classes + sorted(modules))}\n\n" + "\n".join(lines) + "\n"


def _call(stage: str, step: dict[str, Any]) -> str:
    settings = {} if (stage, step["type"]) == ("decoder", "ByteLevel") else step
    arguments = [
        f"{name}={_value(name, value)}" for name, value in settings.items() if name not in ("type", "trim_offsets")
    ]
    return f"{stage}s.{step['type']}({', '.join(arguments)})"


def _value(name: str, value: Any) -> str:
    if name == "pattern":
        return f"Regex({literal(value['Regex'])})" if "Regex" in value else literal(value["String"])
    return literal(re.sub("(?<=.)([A-Z])", r"_\1", value).lower() if name == "behavior" else value)


def _added_token(token: Any) -> str:
    usual = {"normalized": not token.special}
    flags = [f"{flag}={getattr(token, flag)}" for flag in TOKEN_FLAGS if getattr(token, flag) != usual.get(flag, False)]
    return f"AddedToken({', '.join([literal(token.content), *flags])})"


def _list(items: list[str]) -> str:
    short = f"[{', '.join(items)}]"
    return short if len(short) <= 70 else "[\n" + "".join(f"    {item},\n" for item in items) + "]"
