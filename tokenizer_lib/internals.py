"""Every use of ``tokenizers`` that its documentation does not promise. Check this module at each new release of it.

The bindings hide most of a stage's settings and of a model's tables. These are read from a part's pickled state, which
is its JSON, and parts are built by loading JSON that was changed.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import models

Json = dict[str, Any]

_EMPTY_MODEL = {"type": "BPE", "vocab": {}, "merges": []}
_NEVER_IN_TEXT = "\U0010ffff" * 8


def json_of(part: Any) -> Json:
    """A whole tokenizer, a model or a stage, as ``tokenizer.json`` holds it."""
    saved: Json = json.loads(part.to_str() if isinstance(part, LibraryTokenizer) else part.__getstate__())
    return saved


def saved_json(model: models.Model) -> bytes:
    """``json_of`` unparsed, as ``words/models/reading.py`` takes it: no blanks, and no needless escapes."""
    saved: bytes = model.__getstate__()
    return saved


def stages_json(library: LibraryTokenizer, names: Sequence[str]) -> dict[str, Json | None]:
    """Such as ``{"normalizer": None, "decoder": {"type": "ByteLevel", ...}}``."""
    stages = {name: getattr(library, name) for name in names}
    return {name: None if stage is None else json_of(stage) for name, stage in stages.items()}


def from_json(parts: Mapping[str, Any]) -> LibraryTokenizer:
    """A tokenizer of these parts of a ``tokenizer.json``. Without a model, it gets an empty one."""
    return LibraryTokenizer.from_str(json.dumps({"model": _EMPTY_MODEL, **parts}))


def copy_of(library: LibraryTokenizer) -> LibraryTokenizer:
    return LibraryTokenizer.from_str(library.to_str())


def stage_steps(stage: Any) -> list[Json]:
    """A normalizer, pre-tokenizer, post-processor or decoder, or the JSON of one, as a flat list of its steps."""
    return [] if stage is None else list(_flatten(stage if isinstance(stage, dict) else json_of(stage)))


def unigram_unknown_id(model: models.Model) -> int | None:
    found = re.search(rb'"unk_id":(\d+)', model.__getstate__())  # parsing all of the state would take a second
    return int(found[1]) if found else None


def word_echo(normalizers: Sequence[Json] = (), pre_tokenizers: Sequence[Json] = ()) -> LibraryTokenizer:
    """A tokenizer whose tokens are the words that these steps make, which lets the library cut on all cores.

    Its Unigram model knows no piece, and Unigram spells a run of unknown text as the text itself.
    """
    parts: Json = {"model": json_of(models.Unigram([(_NEVER_IN_TEXT, 0.0)], 0))}
    if normalizers:
        parts["normalizer"] = {"type": "Sequence", "normalizers": normalizers}
    if pre_tokenizers:
        parts["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": pre_tokenizers}
    return from_json(parts)


def without_post_processor(library: LibraryTokenizer) -> LibraryTokenizer:
    """A view that shares the model's memory. RoBERTa's post-processor would trim spaces out of the offsets."""
    bare = LibraryTokenizer(library.model)
    if library.normalizer is not None:
        bare.normalizer = library.normalizer
    if library.pre_tokenizer is not None:
        bare.pre_tokenizer = library.pre_tokenizer
    bare.add_tokens([token for _, token in sorted(library.get_added_tokens_decoder().items())])
    return bare


def without_merges(bare: LibraryTokenizer) -> tuple[LibraryTokenizer, str]:
    """A twin of a BPE tokenizer that merges nothing and drops nothing, and its token for a character that it lacks."""
    saved = json_of(bare)
    saved["model"]["vocab"][_NEVER_IN_TEXT] = max(bare.get_vocab().values()) + 1
    saved["model"] |= {"merges": [], "unk_token": _NEVER_IN_TEXT, "fuse_unk": False, "ignore_merges": False}
    twin = from_json(saved)
    twin.encode_special_tokens = bare.encode_special_tokens
    return twin, _NEVER_IN_TEXT


def is_failure(error: BaseException) -> bool:
    """Whether the library may have raised this over its input: a bare Exception, or a Rust panic, which is none."""
    return not isinstance(error, KeyboardInterrupt | SystemExit | GeneratorExit | MemoryError)


def _flatten(step: Json) -> Iterator[Json]:
    if step["type"] != "Sequence":
        yield step
        return
    for inner in next(value for value in step.values() if isinstance(value, list)):
        yield from _flatten(inner)
