"""The page. One process serves every visitor, and never runs a tokenizer or reads a corpus itself.

It sends each request to a worker, which runs the workflow and draws its result: see ``Visit.carry_out``.
"""

import os
from importlib.resources import files

os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"


def asset(name: str) -> str:
    """One of the page's own styles and scripts."""
    return (files(__name__) / "static" / name).read_text(encoding="utf-8")
