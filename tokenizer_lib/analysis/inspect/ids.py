"""From pasted ids back to text."""

import re
from collections.abc import Iterable

import pandas as pd

from tokenizer_lib.analysis.result_table import result_table
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.entries import entry_text, entry_type
from tokenizer_lib.tokenizer.inputs.model_outputs import as_row, as_rows

_INPUT_IDS = re.compile(r"input_ids\W*?(?:\w+\()?(\[[^A-Za-z]*\])")
_WRAPPING = re.compile(r"\b(?:(?:torch|np|numpy)\.)?(?:tensor|array|u?int\d+)\(|\b(?:dtype|device)=[^,)]*")
_EXAMPLE = "Give whole numbers, such as 15496, 995 or [15496, 995]."


def parse_ids(pasted: str) -> list[int]:
    """Ids as programs print them: with spaces or commas, as a list, array or tensor, or under ``input_ids``."""
    if named := _INPUT_IDS.search(pasted):
        pasted = named[1]
    words = re.findall(r"[^\s,;()\[\]]+", _WRAPPING.sub(" ", pasted))
    for word in words:
        if word == "-100":
            raise TokenizerError("-100 marks a label to ignore, and is not an id. Leave those out.")
        if word == "...":
            raise TokenizerError("These ids were printed with their middle left out (...). Print ids.tolist().")
        if not re.fullmatch(r"[0-9]{1,10}", word):
            raise TokenizerError(f"{word[:40]!r} is not an id. {_EXAMPLE}")
    if not words:
        raise TokenizerError(f"No ids were given. {_EXAMPLE}")
    return list(map(int, words))


def explain_ids(tokenizer: Tokenizer, ids: str | Iterable[int]) -> pd.DataFrame:
    """One row an id, with its readable text, piece and type. ``attrs["text"]`` is what all of them decode to."""
    numbers = parse_ids(ids) if isinstance(ids, str) else as_rows([as_row(ids)])[0]
    rows = [
        (at, entry_text(tokenizer, at), tokenizer.id_to_token(at), entry_type(tokenizer, at, tokenizer.token_bytes(at)))
        for at in numbers
    ]
    table = pd.DataFrame(rows, columns=["id", "text", "piece", "type"])
    table.attrs["text"] = tokenizer.decode(numbers)
    return result_table(table, "ids")
