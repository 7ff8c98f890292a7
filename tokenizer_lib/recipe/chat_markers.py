"""Our own chat template, and the markers that any chat template writes."""

import re
from collections.abc import Iterable
from pathlib import Path

CHATML, CHATML_END = "chatml", "<|im_end|>"
CHATML_TEMPLATE = (Path(__file__).parent / "chatml.jinja").read_text(encoding="utf-8")

# <|im_end|>, <｜User｜>, <start_of_turn>, </s> and [INST]. Plain tags such as <tools> are often meant as text.
_MARKER = re.compile(r"<[|｜][^\s|｜<>]{1,40}[|｜]>|<\w*(?:_of_|_turn|turn_)\w*>|</?s>|\[/?(?:INST|[A-Z]+_[A-Z_]+)\]")
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)


def markers_in(template: str, tokens: Iterable[str] = ()) -> list[str]:
    """What looks like a marker in a template or in a prompt, and those of ``tokens`` that stand in it."""
    text = _COMMENT.sub("", template)
    return list(dict.fromkeys([*_MARKER.findall(text), *(token for token in tokens if token in text)]))
