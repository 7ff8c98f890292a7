"""Turn a corpus into token files, and read their start back."""

from dataclasses import dataclass, replace

from tokenizer_lib.packing.token_files.formats import WRITERS
from tokenizer_lib.packing.token_files.manifest import TokenFiles
from tokenizer_lib.packing.token_files.writing import settle_token_files, write_token_files
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.tokenizer.entries import entry_text
from tokenizer_lib.workflows.requests.writing import TokenizeRequest
from tokenizer_lib.workflows.result import Result
from tokenizer_lib.workflows.sources import GivenCorpus

_SHOWN_IDS = 120


@dataclass(frozen=True)
class TokenizeRun(Result[TokenizeRequest]):
    files: TokenFiles
    tokenizer_name: str
    corpus_name: str
    first_tokens: list[tuple[int, str]]
    """The first ids of the first training file, each with the text that it stands for."""


def run_tokenize(request: TokenizeRequest, progress: Progress = silent) -> TokenizeRun:
    tokenizer, corpus, out = request.tokenizer.open(), request.corpus.open(), request.out
    job = settle_token_files(tokenizer, corpus, request.options)
    files = write_token_files(job, out.path, overwrite=out.overwrite, progress=progress, limits=request.limits)
    request = replace(request, corpus=GivenCorpus(job.corpus), options=job.options)
    first_file = files.folder / files.train.parts[0].files[0]
    ids = WRITERS[files.format].first_ids(first_file, files.dtype, _SHOWN_IDS)
    first_tokens = [(token_id, entry_text(tokenizer, token_id)) for token_id in ids]
    name = request.tokenizer.name or tokenizer.name
    return TokenizeRun(request, files, name, corpus.name, first_tokens, notes=files.notes)
