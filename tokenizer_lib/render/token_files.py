"""Token files: what was written, what it lost, how it starts, and how to read it."""

from dataclasses import dataclass

from markupsafe import Markup

from tokenizer_lib.packing.token_files.manifest import MANIFEST_FILE, TokenFiles, WrittenSplit
from tokenizer_lib.render.parts.html import code_block, figures, heading, hint, joined, lead, notice, plain
from tokenizer_lib.render.parts.terminal import LINE_MARKS, Shown, line
from tokenizer_lib.render.parts.token_view import COLOURS
from tokenizer_lib.wording import counted, listed
from tokenizer_lib.workflows.tokenize import TokenizeRun


@dataclass(frozen=True)
class TokenFilesView:
    """The page puts its download button between the two."""

    lead: Markup
    details: Markup


def token_files_view(run: TokenizeRun) -> TokenFilesView:
    files = run.files
    details = [
        *(notice(note, "plain") for note in run.notes if note not in files.warnings),
        figures(_facts(files)),
        heading(f"The start of {files.train.parts[0].files[0]}, read back"),
        _first_tokens(run),
        heading("Read the files"),
        code_block(reading_code(files, run.request.out.argument)),
        hint(f"{MANIFEST_FILE} and the tokenizer lie beside them."),
        heading("Repeat this run"),
        code_block(run.command),
    ]
    return TokenFilesView(_opening(_headline(run), files), joined(details))


def token_files_html(files: TokenFiles) -> Markup:
    """From the result alone, which knows neither the tokenizer's name nor the corpus's."""
    tokens = counted(files.train.tokens + files.val.tokens, "token")
    return joined(
        [
            _opening(f"Wrote {tokens} to {files.folder}.", files),
            *(notice(note, "plain") for note in files.notes if note not in files.warnings),
            figures(_facts(files)),
            code_block(reading_code(files, files.folder.as_posix())),
        ]
    )


def terminal_token_files(run: TokenizeRun) -> Shown:
    return [
        line(_headline(run), "bold"),
        line(),
        *(line(f"  {label:<12}{value}") for label, value in _facts(run.files)),
        line(),
        line(f"Saved in {run.files.folder}, with {MANIFEST_FILE} and the tokenizer."),
    ]


def reading_code(files: TokenFiles, folder: str) -> str:
    """Python that opens the training part, or the first of several, as ``train``."""
    path = f"{folder}/{files.train.parts[0].files[0]}"
    if files.format == "parquet":
        return f'from datasets import load_dataset\n\ntrain = load_dataset({folder!r}, split="train")'
    if files.format == "megatron":
        return (
            "from megatron.core.datasets.indexed_dataset import IndexedDataset\n\n"
            f"train = IndexedDataset({path.removesuffix('.bin')!r})"
        )
    return f'import numpy as np\n\ntrain = np.memmap({path!r}, dtype=np.{files.dtype}, mode="r")'


def _opening(sentence: str, files: TokenFiles) -> Markup:
    return lead(sentence, *files.warnings, tone="warn" if files.warnings else "good")


def _headline(run: TokenizeRun) -> str:
    train, val = run.files.train, run.files.val
    documents = counted(train.documents + val.documents, "conversation" if run.files.eos_id is None else "document")
    tokens = counted(train.tokens + val.tokens, "token")
    exact = "" if run.files.warnings else " Each decodes to its text exactly."
    return f"{run.tokenizer_name} turned {documents} of {run.corpus_name} into {tokens}.{exact}"


def _facts(files: TokenFiles) -> list[tuple[str, str]]:
    bos = "" if files.bos_id is None else f", BOS is {files.bos_id}"
    eos = ", as the chat template writes them" if files.eos_id is None else f", EOS is {files.eos_id}"
    return [
        ("Training", _split_in_words(files.train)),
        ("Validation", _split_in_words(files.val)),
        ("Ids", f"{files.dtype}, below {files.vocab_size:,}{bos}{eos}"),
    ]


def _split_in_words(split: WrittenSplit) -> str:
    if not split.parts:
        return "none"
    first, last = split.parts[0], split.parts[-1]
    names = listed(first.files) if first is last else f"{first.files[0]} to {last.files[-1]}"
    return f"{counted(split.tokens, 'token')} of {counted(split.documents, 'document')}, in {names}"


def _first_tokens(run: TokenizeRun) -> Markup:
    marks = (run.files.bos_id, run.files.eos_id)
    spans = []
    for place, (token_id, text) in enumerate(run.first_tokens):
        style = "tw-pair-mark" if token_id in marks else f"tw-key tw-c{place % COLOURS}"
        shown = plain(text.translate(LINE_MARKS))
        spans.append(Markup('<span class="{}" title="id {}">{}</span>').format(style, token_id, shown))
    return Markup('<p class="tw-pair-ids">{}</p>').format(joined(spans))
