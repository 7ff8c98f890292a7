"""``@huggingface/tokenizers``, the tokenizer of transformers.js, run by Node.js."""

import json
import os
from pathlib import Path
from string import Template

from tokenizer_lib.export.runtimes.runtime import Loadable, ProgramReader, Runtime, Wrapped, find_program
from tokenizer_lib.internals import stage_steps, stages_json
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.stretch_layout import file_stages

_PACKAGE = "@huggingface/tokenizers"
_HERE = Path(__file__).parent


def javascript_snippet(tokenizer: Tokenizer, file: str) -> str:
    """A module that loads the ``tokenizer.json`` at ``file``. It opens with what is known to go wrong."""
    lines = (_HERE / "load.js").read_text("utf-8").splitlines(keepends=True)
    if not (moved := file_stages(tokenizer.library)):
        at = next(number for number, line in enumerate(lines) if "$stages" in line)
        del lines[at - 1 : at + 1]
    stages = json.dumps(stages_json(tokenizer.library, list(moved)))
    warnings = "".join(f"// {limit}\n" for limit in _known_limits(tokenizer))
    return warnings + Template("".join(lines)).substitute(file=json.dumps(file), stages=stages)


def _known_limits(tokenizer: Tokenizer) -> list[str]:
    library = tokenizer.library
    steps = {step["type"]: step for stage in (library.normalizer, library.pre_tokenizer) for step in stage_steps(stage)}
    limits = {
        "ignores byte fallback in a Unigram model, and gives the unknown token instead": (
            tokenizer.model_type == "Unigram" and tokenizer.spelling.byte_pieces
        ),
        "has no WordLevel model, and gives no id for a word that is not listed": tokenizer.model_type == "WordLevel",
        "takes U+FEFF for a space": not steps.keys().isdisjoint(("BertPreTokenizer", "Whitespace", "WhitespaceSplit")),
        "lowercases a final Σ to ς, not σ": "Lowercase" in steps or steps.get("BertNormalizer", {}).get("lowercase"),
        "splits off only the digits 0 to 9, and not those of other scripts": "Digits" in steps,
        "drops the second text of a pair, or gives it other type ids": _spoils_pairs(tokenizer),
        "puts NFKC in place of SentencePiece's own table of normalisation": "Precompiled" in steps,
    }
    return [f"{_PACKAGE} 0.2 {limit}." for limit, applies in limits.items() if applies]


def _project() -> Path | None:
    """The folder from which Node.js finds the package: this one or one above it, or else by ``NODE_PATH``."""
    listed = [Path(entry).absolute().parent for entry in os.environ.get("NODE_PATH", "").split(os.pathsep) if entry]
    folders = (Path.cwd(), *Path.cwd().parents, *listed)
    return next((folder for folder in folders if os.path.isdir(folder / "node_modules" / _PACKAGE)), None)  # noqa: PTH112


def _missing() -> str | None:
    if not find_program("node"):
        return f"Install Node.js on your own machine, and run `npm install {_PACKAGE}`."
    return None if _project() else f"Run `npm install {_PACKAGE}` in the folder that you work in."


def _spoils_pairs(tokenizer: Tokenizer) -> bool:
    steps = [step["type"] for step in stage_steps(tokenizer.library.post_processor)]
    return steps in (["ByteLevel"], ["RobertaProcessing"])


class _Node(ProgramReader):
    def __init__(self, loadable: Loadable) -> None:
        driver = (_HERE / "driver.js").read_text("utf-8")
        source = javascript_snippet(loadable.tokenizer, str(loadable.place)) + driver
        super().__init__([str(find_program("node")), "--input-type=module", "--eval", source], _project())
        self._tokenizer = loadable.tokenizer

    def wrapped(self, texts: list[str]) -> Wrapped | None:
        """A pair that is known to go wrong is not tried, because it would hide the result for single texts."""
        return None if texts[1:] and _spoils_pairs(self._tokenizer) else super().wrapped(texts)


JAVASCRIPT = Runtime(_PACKAGE, _Node, _missing, _known_limits)
