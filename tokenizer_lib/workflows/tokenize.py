"""Turn a corpus into token files."""

from dataclasses import dataclass, replace

from tokenizer_lib.packing.token_files.manifest import TokenFiles
from tokenizer_lib.packing.token_files.writing import settle_token_files, write_token_files
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.workflows.requests.writing import TokenizeRequest
from tokenizer_lib.workflows.result import Result
from tokenizer_lib.workflows.sources import GivenCorpus


@dataclass(frozen=True)
class TokenizeRun(Result[TokenizeRequest]):
    files: TokenFiles
    tokenizer_name: str
    corpus_name: str


def run_tokenize(request: TokenizeRequest, progress: Progress = silent) -> TokenizeRun:
    tokenizer, corpus, out = request.tokenizer.open(), request.corpus.open(), request.out
    job = settle_token_files(tokenizer, corpus, request.options)
    files = write_token_files(job, out.path, overwrite=out.overwrite, progress=progress, limits=request.limits)
    request = replace(request, corpus=GivenCorpus(job.corpus), options=job.options)
    name = request.tokenizer.name or tokenizer.name
    return TokenizeRun(request, files, name, corpus.name, notes=files.notes)
