"""Which class of ``transformers`` a saved folder names.

Since version 5 a model's own class builds its pipeline anew around the vocabulary. So it is kept only after a trial.
"""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from tokenizer_lib.errors import OutputError
from tokenizer_lib.files import scratch_folder, write_files
from tokenizer_lib.internals import is_failure
from tokenizer_lib.tokenizer.probes import entry_probes, probe_texts
from tokenizer_lib.tokenizer.transformers_config import GENERIC_CLASS, is_generic
from tokenizer_lib.wording import listed

if TYPE_CHECKING:
    from tokenizer_lib.tokenizer.tokenizer import Tokenizer

_NAMED_METHODS = 4


class ClassChoice(NamedTuple):
    name: str
    defaults: Mapping[str, Any] = {}
    """What the source's class would have set by itself, for the generic one to be told."""
    note: str | None = None


def quiet_transformers() -> None:
    """Call it before the import, which would otherwise say that PyTorch is missing."""
    os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")


def auto_tokenizer(files: Mapping[str, bytes]) -> Any:
    """What ``AutoTokenizer`` makes of a folder with these files. It runs no code of theirs."""
    quiet_transformers()
    from transformers import AutoTokenizer

    with scratch_folder() as folder:
        write_files(folder, files)
        return AutoTokenizer.from_pretrained(folder, trust_remote_code=False, local_files_only=True)


def source_class(tokenizer: "Tokenizer") -> str | None:
    """The model's own class that the source named, or that its ``config.json`` implied."""
    name = tokenizer.config.get("tokenizer_class")
    if name is None and tokenizer.provenance.model_type:
        quiet_transformers()
        from transformers.models.auto.tokenization_auto import TOKENIZER_MAPPING_NAMES

        name = TOKENIZER_MAPPING_NAMES.get(tokenizer.provenance.model_type)
    return None if name is None or is_generic(name) else str(name)


def untried_class(tokenizer: "Tokenizer") -> ClassChoice:
    """For files that only ``load`` reads. The trial can wait until a user saves the tokenizer."""
    return ClassChoice(source_class(tokenizer) or GENERIC_CLASS)


def try_class(tokenizer: "Tokenizer", name: str, files: Mapping[str, bytes]) -> ClassChoice:
    """``files`` are the tokenizer's folder under that class."""
    quiet_transformers()
    from transformers import PreTrainedTokenizerFast

    saved_as = f"It is saved as {GENERIC_CLASS}, since {name}"
    try:
        loaded = auto_tokenizer(files) if name.endswith(("Tokenizer", "TokenizerFast")) else None
        if loaded is None or is_generic(type(loaded).__name__):
            return ClassChoice(GENERIC_CLASS, note=f"{saved_as} is not a class of transformers, and no code is copied.")
        difference = _difference(tokenizer, loaded)
    except OutputError:
        raise
    except BaseException as error:  # each class has its own code, which may raise anything
        if not is_failure(error):
            raise
        return ClassChoice(GENERIC_CLASS, note=f"{saved_as} fails on it with a {type(error).__name__}.")
    if difference is None:
        return ClassChoice(name)
    defaults = {"padding_side": loaded.padding_side, "model_input_names": loaded.model_input_names}
    if extra := [str(token) for token in loaded.extra_special_tokens if str(token) in tokenizer.special_tokens]:
        defaults["additional_special_tokens"] = extra
    own = sorted(set(dir(type(loaded))) - set(dir(PreTrainedTokenizerFast)))
    methods = [member for member in own if not member.startswith("_")]
    if len(methods) > _NAMED_METHODS:
        methods[_NAMED_METHODS:] = ["more"]
    lacks = f"It lacks that class's {listed(methods)}." if methods else "That class has no methods of its own to miss."
    return ClassChoice(GENERIC_CLASS, defaults, f"{saved_as} {difference}. {lacks}")


def _difference(tokenizer: "Tokenizer", loaded: Any) -> str | None:
    if loaded.get_vocab() != tokenizer.library.get_vocab():
        return "changes its vocabulary"
    texts = [*probe_texts(tokenizer), *entry_probes(tokenizer)]
    rows = zip(texts, tokenizer.encode_batch(texts), loaded(texts, verbose=False)["input_ids"], strict=True)
    if differing := [text for text, ours, theirs in rows if ours != theirs]:
        return f"gives other ids than its tokenizer.json, as for {min(differing, key=len)[:40]!r}"
    if loaded("a", "the", verbose=False)["input_ids"] != tokenizer.encode("a", "the"):
        return "puts other special tokens around a pair"
    return None
