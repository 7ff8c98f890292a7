"""Export and push a visitor's tokenizer."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tokenizer_lib.corpus import Corpus
from tokenizer_lib.export import FORMATS, Export, FormatChoice, Pushed, export_tokenizer, format_choices, push
from tokenizer_lib.export.formats import find_format
from tokenizer_lib.progress import Progress
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.model_tables import once_per_tokenizer
from tokenizer_lib.web.tasks.refs import CorpusRef, TokenizerRef
from tokenizer_lib.web.tasks.tokenizers import zip_folder
from tokenizer_lib.workflows.command import command_line, folder_name

_choices = once_per_tokenizer(format_choices)


class Download(NamedTuple):
    export: Export
    file: Path
    snippet: str
    """For the download as it lies on the visitor's machine."""
    command: str


class PushRequest(NamedTuple):
    repo: str
    format: str
    private: bool
    overwrite: bool


def formats_for(ref: TokenizerRef) -> list[FormatChoice]:
    return _choices(ref.open())


def export_download(
    ref: TokenizerRef, format: str, corpora: Sequence[CorpusRef], scratch: Path, *, progress: Progress
) -> Download:
    tokenizer, form = ref.open(), find_format(format)
    stem = folder_name(f"{ref.name}-{form.name}")
    name = stem + Path(form.file_names[0]).suffix if len(form.file_names) == 1 else stem
    export = export_tokenizer(
        tokenizer, form.name, scratch / name, texts=_own_corpus(tokenizer, corpora), progress=progress
    )
    file = zip_folder(export.path, scratch / f"{name}.zip") if export.path.is_dir() else export.path
    command = command_line("export", ref.source, "--to", form.name, "--out", name)
    return Download(export, file, form.snippet(tokenizer, name), command)


def push_tokenizer(
    ref: TokenizerRef, request: PushRequest, corpora: Sequence[CorpusRef], token: str | None, *, progress: Progress
) -> Pushed:
    """A format that the Hub cannot load, chosen for a download, gives way to the plain folder."""
    tokenizer = ref.open()
    return push(
        tokenizer,
        request.repo,
        private=request.private,
        token=token,
        overwrite=request.overwrite,
        format=request.format if FORMATS[request.format].library == "transformers" else "transformers",
        texts=_own_corpus(tokenizer, corpora),
        progress=progress,
    )


def _own_corpus(tokenizer: Tokenizer, corpora: Sequence[CorpusRef]) -> Corpus | None:
    """The corpus that it was trained on, if the visitor still has it, so that its held-out part is read back."""
    opened = (ref.open() for ref in corpora if tokenizer.provenance.holdout)
    return next((corpus for corpus in opened if corpus.fingerprint() == tokenizer.provenance.corpus), None)
