"""The ``tokenizer.json`` of format "2.0", which ``tokenizers`` 1.0 saves, rewritten for 0.23.

A part that has no equal in 0.23 is named, never approximated.
"""

import re
from typing import Any

from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.internals import Json, from_json, stage_steps
from tokenizer_lib.recipe.pipeline import PATTERNS
from tokenizer_lib.tokenizer.loaders.patterns import for_oniguruma

_COPIED = ("truncation", "padding", "added_tokens")
_STAGES = {"normalizer": "normalizers", "pre_tokenizer": "pretokenizers", "decoder": "decoders"}
_PARTS = {"version", "model", "piece_normalizer", "post_processor", "role_to_token", *_COPIED, *_STAGES}
# What 1.0 may leave out and 0.23 demands.
_DEFAULTS: dict[tuple[str, str], Json] = {
    ("pre_tokenizer", "Split"): {"behavior": "Isolated", "invert": False},
    ("decoder", "ByteLevel"): {"add_prefix_space": True, "trim_offsets": True},
}
_OTHER_FLAGS = re.compile(r"\(\?[a-zA-Z-]*[msRU][a-zA-Z-]*[:)]")


def from_format_two(saved: Json) -> LibraryTokenizer:
    if strangers := sorted(name for name, part in saved.items() if part and name not in _PARTS):
        raise _inexpressible(f"part {strangers[0]!r}")
    model = {name: value for name, value in saved["model"].items() if value is not None}
    if model.get("type") not in ("BPE", "WordPiece", "Unigram", "WordLevel"):
        raise _inexpressible(f"model {model.get('type')!r}")
    if model["type"] == "WordPiece":
        model.setdefault("max_input_chars_per_word", 100)
    steps = {stage: [_step(stage, step) for step in stage_steps(saved.get(stage))] for stage in _STAGES}
    cuts = steps["pre_tokenizer"]
    if model.pop("byte_level", False):
        by_gpt2 = cuts[-1:] == [_split({"Regex": PATTERNS["gpt2"]}, "Isolated")]
        to_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": by_gpt2}
        cuts = [*(cuts[:-1] if by_gpt2 else cuts), to_bytes]
    steps["pre_tokenizer"] = _with_piece_normalizer(saved.get("piece_normalizer"), cuts)
    stages = {
        stage: found[0] if len(found) == 1 else {"type": "Sequence", _STAGES[stage]: found}
        for stage, found in steps.items()
        if found
    }
    library = from_json({name: saved[name] for name in _COPIED if name in saved} | stages | {"model": model})
    if template := saved.get("post_processor"):
        library.post_processor = from_json({"post_processor": _template(template, library)}).post_processor
    return library


def declared_roles(saved: Json) -> dict[str, str]:
    """As the settings of a ``tokenizer_config.json``, such as ``eos_token``."""
    return {f"{role.removesuffix('_token')}_token": token for role, token in (saved.get("role_to_token") or {}).items()}


def _step(stage: str, step: Json) -> Json:
    name = f"{step['type']} {stage.replace('_', '-')}"
    step = _DEFAULTS.get((stage, step["type"]), {}) | step
    match step.get("pattern"):
        case {"Regex": {"pattern": pattern, "syntax": "oniguruma"}}:
            step["pattern"] = {"Regex": pattern}
        case {"Regex": {"pattern": pattern, "syntax": "fancy_regex"}} if not _OTHER_FLAGS.search(pattern):
            step["pattern"] = {"Regex": for_oniguruma(pattern)}
    if isinstance(regex := step.get("pattern", {}).get("Regex"), dict):
        raise _inexpressible(f"{name}, with the pattern {regex.get('pattern')!r:.80}")
    try:
        read = stage_steps(getattr(from_json({stage: step}), stage))
    except Exception as error:  # the library raises nothing narrower
        raise _inexpressible(name) from error
    # The library takes an unknown step for any other whose settings fit, and skips a setting that it does not know.
    if [one["type"] for one in read] != [step["type"]]:
        raise _inexpressible(name)
    if settings := sorted(step.keys() - read[0].keys()):
        raise _inexpressible(f"{name}, with the setting {settings[0]!r}")
    return step


def _with_piece_normalizer(piece_normalizer: Json | None, cuts: list[Json]) -> list[Json]:
    """1.0 marks spaces in a stage of its own, before any cut."""
    match piece_normalizer, cuts:
        case None, _:
            return cuts
        case {"type": "PrefixSpace"}, [{"type": "ByteLevel"} as to_bytes]:
            return [to_bytes | {"add_prefix_space": True}]
        case {"type": "Metaspace", "replacement": mark, "prepend": prepend, "whitespace_match": spaces}, _:
            split = cuts[:1] == [_split({"String": mark}, "MergedWithNext")]
            marking = [{"type": "Metaspace", "replacement": mark, "prepend_scheme": prepend, "split": split}]
            if spaces == "only_space":
                return marking + cuts[split:]
            if (spaces, prepend, split) == ("any_unicode", "always", True):
                return [{"type": "WhitespaceSplit"}, *marking, *cuts[1:]]
    raise _inexpressible(f"piece_normalizer {piece_normalizer}, before this pre-tokenizer")


def _template(processor: Json, library: LibraryTokenizer) -> Json:
    if processor.get("type") != "TemplateProcessing":
        raise _inexpressible(f"{processor.get('type')} post-processor")
    tokens: dict[str, Json] = {}
    sides: dict[str, list[Any]] = {"single": [], "pair": []}
    for side, pieces in sides.items():
        for piece in processor[side]:
            type_id = piece.get("type_id", 0)
            if "seq" in piece:
                pieces.append({"Sequence": {"id": piece["seq"], "type_id": type_id}})
            for token_id in piece.get("ids", ()):
                if (name := library.id_to_token(token_id)) is None:
                    raise TokenizerError(f"Its template has the id {token_id}, which is no entry's. Add that token.")
                tokens[name] = {"id": name, "ids": [token_id], "tokens": [name]}
                pieces.append({"SpecialToken": {"id": name, "type_id": type_id}})
    return {"type": "TemplateProcessing", **sides, "special_tokens": tokens}


def _split(pattern: Json, behavior: str) -> Json:
    return {"type": "Split", "pattern": pattern, "behavior": behavior, "invert": False}


def _inexpressible(part: str) -> TokenizerError:
    return TokenizerError(
        f"It was saved by tokenizers 1.0, and version 0.23, which is used here, has nothing equal to its {part}. "
        "Give the file that it was made from, or save it without that part."
    )
