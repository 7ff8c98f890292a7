"""Read an adapted tokenizer back as its user will: with ``AutoTokenizer``, beside the model's ``config.json``.

For some model types ``AutoTokenizer`` insists on the model's own class, which drops whole-word entries.
"""

import json
from typing import NamedTuple

from tokenizer_lib.adapting.extension.building import uses_whole_words
from tokenizer_lib.errors import OutputError
from tokenizer_lib.export import check_saved
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.model_class import auto_tokenizer
from tokenizer_lib.tokenizer.saving import folder_files, saved_class
from tokenizer_lib.wording import counted

_MOST_TEXTS, _LONGEST_TEXT = 500, 2_000


class Agreement(NamedTuple):
    agrees: bool
    summary: str


def read_back(tokenizer: Tokenizer, texts: list[str]) -> list[Agreement]:
    saved = check_saved(tokenizer, texts)
    readings = [Agreement(saved.agrees, saved.summary)]
    if model_type := tokenizer.provenance.model_type:
        readings.append(_beside_config(tokenizer, model_type, [text[:_LONGEST_TEXT] for text in texts[:_MOST_TEXTS]]))
    if note := saved_class(tokenizer).note:
        readings.append(Agreement(True, note))
    return readings


def _beside_config(tokenizer: Tokenizer, model_type: str, texts: list[str]) -> Agreement:
    new = (tokenizer.token_bytes(new_id).decode(errors="ignore") for new_id in tokenizer.provenance.new_token_parts)
    probes = [*texts, *(f"a{text}" if text.startswith(" ") else text for text in new if text)] or ["a"]
    reader = f"AutoTokenizer beside a {model_type} config.json"
    generic = "Load it with PreTrainedTokenizerFast.from_pretrained"
    try:
        found = _auto_tokenizer_ids(tokenizer, model_type, probes)
    except OutputError:
        raise
    except Exception as error:  # each model type has its own code, which may raise anything
        return Agreement(False, f"{reader} fails on it ({str(error)[:200]}). {generic}.")
    expected = tokenizer.encode_batch(probes, add_special_tokens=False)
    differing = sum(ours != theirs for ours, theirs in zip(expected, found, strict=True))
    if not differing:
        return Agreement(True, f"Read back by {reader}: the same ids on {counted(len(probes), 'text')}.")
    other_way = (
        ", or extend with merges only" if tokenizer.provenance.new_token_parts and uses_whole_words(tokenizer) else ""
    )
    return Agreement(
        False, f"{reader} gives other ids on {differing:,} of {counted(len(probes), 'text')}. {generic}{other_way}."
    )


def _auto_tokenizer_ids(tokenizer: Tokenizer, model_type: str, texts: list[str]) -> list[list[int]]:
    # The class is chosen by the model's type alone. A real config could also name code to run.
    files = folder_files(tokenizer) | {"config.json": json.dumps({"model_type": model_type}).encode()}
    rows: list[list[int]] = auto_tokenizer(files)(texts, add_special_tokens=False, verbose=False)["input_ids"]
    return rows
