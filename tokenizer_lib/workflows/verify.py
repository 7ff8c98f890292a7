"""Whether the ids stay the same: in other runtimes, and from an old tokenizer to a new one."""

from dataclasses import dataclass

from tokenizer_lib.analysis.compare.diff import Diff, diff
from tokenizer_lib.analysis.result_table import ResultTable
from tokenizer_lib.export.verifying import known_table, verify
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.tokenizer.model_tables import once_per_tokenizer
from tokenizer_lib.tokenizer.naming import distinct_names
from tokenizer_lib.workflows.requests.judging import DiffRequest, VerifyRequest
from tokenizer_lib.workflows.result import Result

_known_table = once_per_tokenizer(known_table)


@dataclass(frozen=True)
class VerifyRun(Result[VerifyRequest]):
    table: ResultTable


@dataclass(frozen=True)
class DiffRun(Result[DiffRequest]):
    diff: Diff


def run_known(request: VerifyRequest, progress: Progress = silent) -> VerifyRun:
    """The table before anything is run."""
    return VerifyRun(request, _known_table(request.tokenizer.open()))


def run_verify(request: VerifyRequest, progress: Progress = silent) -> VerifyRun:
    tokenizer, texts = request.tokenizer.open(), request.corpus.open() if request.corpus else None
    return VerifyRun(request, verify(tokenizer, texts, python=request.python, only=request.only, progress=progress))


def run_diff(request: DiffRequest, progress: Progress = silent) -> DiffRun:
    old, new = request.old.open(), request.new.open()
    names = distinct_names([old.name, new.name], [request.old.argument, request.new.argument])
    texts = request.corpus.open() if request.corpus else None
    return DiffRun(request, diff(old.replace(name=names[0]), new.replace(name=names[1]), texts, progress=progress))
