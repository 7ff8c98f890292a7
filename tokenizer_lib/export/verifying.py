"""Run a tokenizer in each runtime within reach, and compare the ids with its own."""

import json
import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd
import tokenizers

from tokenizer_lib.analysis.result_table import ResultTable, result_table
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.export import runtimes
from tokenizer_lib.export.formats import FORMATS, Format
from tokenizer_lib.export.read_back import CheckTexts, RefusedError, UnfitError, read_back, texts_to_check
from tokenizer_lib.export.runtimes import Runtime
from tokenizer_lib.export.runtimes.other_python import NEWEST, release_name, tokenizers_in
from tokenizer_lib.files import PathLike, scratch_folder, write_files
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.model_class import untried_class
from tokenizer_lib.tokenizer.saving import folder_files
from tokenizer_lib.tokenizer.tokenizer import require_tokenizer
from tokenizer_lib.wording import counted, listed

_COUNTS = ("texts", "differing_texts", "probes", "differing_probes")
_COLUMNS = ("status", "measured", *_COUNTS, "example", "ids", "runtime_ids", "cause", "known_limit", "how_to_get")


class _Trial(NamedTuple):
    runtime: Runtime
    form: Format
    """What it is given."""


def verify(
    tokenizer: Tokenizer,
    texts: Iterable[str] | None = None,
    *,
    python: PathLike | Sequence[PathLike] = (),
    only: str | Sequence[str] = (),
    progress: Progress | bool = silent,
) -> ResultTable:
    """A row for each runtime. Its ``status`` is "same", "differs", "refused" or "not tried".

    ``python`` names other environments whose ``tokenizers`` is tried too, such as one with version 1.0.
    ``only`` names the runtimes to try. ``attrs["passed"]`` is false if one that was tried differs or fails on the
    tokenizer, or if one of ``only`` is not the same.
    """
    require_tokenizer(tokenizer)
    trials = _trials([python] if isinstance(python, str | os.PathLike) else python)
    trials = _chosen(trials, [only] if isinstance(only, str) else only)
    checked, rows = texts_to_check(tokenizer, texts), {}
    with reporting(progress) as report:
        for name, trial in trials.items():
            rows[name] = _known(tokenizer, trial)
            if rows[name]["status"] == "not tried" and not rows[name]["how_to_get"]:
                report(Step(f"Running it in {name}"))
                rows[name] |= _measured(tokenizer, trial, checked)
    table = _table(rows)
    others = table[table["status"] != "same"]
    table.attrs["passed"] = others.empty if only else not others["measured"].any()
    return result_table(table, "runtimes", _verdict(tokenizer.name, table, checked))


def known_table(tokenizer: Tokenizer) -> ResultTable:
    """What can be said without running anything."""
    return result_table(_table({name: _known(tokenizer, trial) for name, trial in _trials(()).items()}), "runtimes")


def as_published(tokenizer: Tokenizer) -> dict[str, bytes]:
    """The folder that ``AutoTokenizer`` meets: a pretrained one under its source's class, beside its model's config."""
    history = tokenizer.provenance
    own = None if history.recipe or history.base else untried_class(tokenizer)
    # transformers would call whatever of its own has that name.
    files = folder_files(tokenizer, own if own and own.name.endswith(("Tokenizer", "TokenizerFast")) else None)
    # The class is chosen by the model's type alone. A real config could also name code to run.
    config = {"config.json": json.dumps({"model_type": history.model_type}).encode()}
    return files | config if history.model_type else files


def _trials(pythons: Iterable[PathLike]) -> dict[str, _Trial]:
    by_json = {release_name(f"tokenizers {tokenizers.__version__}"): runtimes.TOKENIZERS}
    for python in pythons:
        found = tokenizers_in(python)
        by_json[f"{found.name} in {python}" if found.name in by_json else found.name] = found
    by_json.setdefault(NEWEST.name, NEWEST)
    return {
        **{name: _Trial(runtime, FORMATS["json"]) for name, runtime in by_json.items()},
        "AutoTokenizer": _Trial(runtimes.TRANSFORMERS, FORMATS["transformers"]),
        "sentencepiece": _Trial(runtimes.SENTENCEPIECE, FORMATS["sentencepiece"]),
        "tiktoken": _Trial(runtimes.TIKTOKEN, FORMATS["tiktoken"]),
        "llama.cpp": _Trial(runtimes.LLAMA_CPP, FORMATS["gguf"]),
        runtimes.JAVASCRIPT.name: _Trial(runtimes.JAVASCRIPT, FORMATS["json"]),
    }


def _chosen(trials: dict[str, _Trial], wanted: Sequence[str]) -> dict[str, _Trial]:
    """The start of a name is enough, so "tokenizers" is every version of it."""
    starts = tuple(start.lower() for start in wanted)
    if stranger := [start for start in starts if not any(name.lower().startswith(start) for name in trials)]:
        raise WorkbenchError(f"There is no runtime {stranger[0]!r}. Choose from {listed(trials)}.")
    return {name: trial for name, trial in trials.items() if name.lower().startswith(starts or "")}


def _known(tokenizer: Tokenizer, trial: _Trial) -> dict[str, Any]:
    if refusal := trial.form.refusal(tokenizer):
        return {"status": "refused", "measured": False, "cause": refusal}
    limits = " ".join([*trial.runtime.known_limits(tokenizer), *trial.form.known_limits(tokenizer)])
    return {
        "status": "not tried",
        "measured": False,
        "known_limit": limits or None,
        "how_to_get": trial.runtime.missing(),
    }


def _measured(tokenizer: Tokenizer, trial: _Trial, checked: CheckTexts) -> dict[str, Any]:
    runtime, form = trial
    with scratch_folder() as scratch:
        write_files(scratch, as_published(tokenizer) if runtime is runtimes.TRANSFORMERS else form.files(tokenizer))
        try:
            result = read_back(tokenizer, form, form.place_in(scratch), checked, runtime)
        except UnfitError as error:
            status = "refused" if isinstance(error, RefusedError) else "differs"
            return {"status": status, "measured": True, "cause": error.message}
    row = {"status": "same", "measured": True, **{name: getattr(result, name) for name in _COUNTS}}
    if example := result.example:
        row |= {"status": "differs", "cause": result.cause}
        row |= {"example": example.text, "ids": example.expected, "runtime_ids": example.found}
    return row


def _table(rows: dict[str, dict[str, Any]]) -> pd.DataFrame:
    cells = [[row.get(column) for column in _COLUMNS] for row in rows.values()]
    table = pd.DataFrame(cells, pd.Index(rows, name="runtime"), _COLUMNS, dtype=object)
    return table.astype({"measured": bool, **dict.fromkeys(_COUNTS, "Int64")})


def _verdict(name: str, table: pd.DataFrame, checked: CheckTexts) -> list[str]:
    def having(status: str, *, measured: bool = True) -> str:
        return listed(table.index[(table["status"] == status) & (table["measured"] == measured)])

    findings = {
        f"{name} gets other ids in": having("differs"),
        f"{name} fails in": having("refused"),
        f"{name} gets the same ids in": having("same"),
        "It has no file for": having("refused", measured=False),
        "Not tried:": having("not tried", measured=False),
    }
    sentences = [f"{opening} {names}." for opening, names in findings.items() if names]
    tried = f"Those tried loaded a new export, and encoded {counted(len(checked.texts), checked.noun)} and the probes."
    return [*sentences, tried] if table["measured"].any() else sentences
