"""Token files: what was written, what it lost, how it starts, and how to read it."""

from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup
from rich.console import Group
from rich.text import Text

from tokenizer_lib.packing.token_files.formats import MASK_ENDING
from tokenizer_lib.packing.token_files.manifest import MANIFEST_FILE, TokenFiles, WrittenSplit
from tokenizer_lib.render.parts.html import code_block, figures, heading, hint, joined, lead, notice, plain
from tokenizer_lib.render.parts.terminal import LINE_MARKS, Shown, line
from tokenizer_lib.visible import terminal_safe
from tokenizer_lib.wording import counted, listed, percent
from tokenizer_lib.workflows.tokenize import TokenizeRun

_MOST_FIELDS = 4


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
        _sample_html(files),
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
            _sample_html(files),
            code_block(reading_code(files, files.folder.as_posix())),
        ]
    )


def terminal_token_files(run: TokenizeRun) -> Shown:
    return [
        line(" ".join([_headline(run), *_about_left_out(run.files)]), "bold"),
        line(),
        *(line(f"  {label:<12}{value}") for label, value in _facts(run.files)),
        line(),
        line(_sample_title(run.files) + (" What is learnt stands in ⟦ ⟧." if _is_chat(run.files) else ""), "dim"),
        Group(_terminal_sample(run.files)),  # in a group it is folded at the terminal's edge
        line(),
        line(f"Saved in {run.files.folder}, with {MANIFEST_FILE} and the tokenizer."),
    ]


def reading_code(files: TokenFiles, folder: str) -> str:
    """Python that opens the training part, or the first of several, as ``train``."""
    path = f"{folder}/{files.train.parts[0].files[0]}"
    if files.format == "parquet":
        return f'from datasets import load_dataset\n\ntrain = load_dataset({folder!r}, split="train")'
    stem = path.removesuffix(".bin")
    if files.format == "megatron":
        mask = f"\nmask = IndexedDataset({stem + MASK_ENDING!r})" if _is_chat(files) else ""
        importing = "from megatron.core.datasets.indexed_dataset import IndexedDataset"
        return f"{importing}\n\ntrain = IndexedDataset({stem!r}){mask}"
    mask = f'\nmask = np.memmap({stem + MASK_ENDING + ".bin"!r}, dtype=np.uint8, mode="r")' if _is_chat(files) else ""
    return f'import numpy as np\n\ntrain = np.memmap({path!r}, dtype=np.{files.dtype}, mode="r"){mask}'


def _is_chat(files: TokenFiles) -> bool:
    return files.train.learnt_tokens is not None


def _about_left_out(files: TokenFiles) -> list[str]:
    """On the page the warnings stand in the headline. In a terminal they come last, so this goes before them."""
    fields = [record["field"] for record in files.left_out]
    return [f"Text is left out from {listed(fields[:_MOST_FIELDS])}."] if fields else []


def _opening(sentence: str, files: TokenFiles) -> Markup:
    return lead(sentence, *files.warnings, tone="warn" if files.warnings else "good")


def _headline(run: TokenizeRun) -> str:
    train, val = run.files.train, run.files.val
    documents = counted(train.documents + val.documents, "conversation" if _is_chat(run.files) else "document")
    tokens = counted(train.tokens + val.tokens, "token")
    exact = "" if run.files.warnings else " Each decodes to its text exactly."
    return f"{run.tokenizer_name} turned {documents} of {run.corpus_name} into {tokens}.{exact}"


def _facts(files: TokenFiles) -> list[tuple[str, str]]:
    bos = "" if files.bos_id is None else f", BOS is {files.bos_id}"
    eos = ", as the chat template writes them" if files.eos_id is None else f", EOS is {files.eos_id}"
    unit = "conversation" if _is_chat(files) else "document"
    facts = [
        ("Training", _split_in_words(files.train, unit)),
        ("Validation", _split_in_words(files.val, unit)),
        ("Ids", f"{files.dtype}, below {files.vocab_size:,}{bos}{eos}"),
    ]
    if (learnt := files.train.learnt_tokens) is not None:
        where = "labels" if files.format == "parquet" else "the mask"
        facts.append(
            ("Learnt", f"{counted(learnt, 'training token')} ({percent(learnt / files.train.tokens)}), in {where}")
        )
    return facts


def _split_in_words(split: WrittenSplit, unit: str) -> str:
    if not split.parts:
        return "none"
    first, last = split.parts[0], split.parts[-1]
    names = listed(first.files) if first is last else f"{first.files[0]} to {last.files[-1]}"
    return f"{counted(split.tokens, 'token')} of {counted(split.documents, unit)}, in {names}"


def _sample_title(files: TokenFiles) -> str:
    return f"How the first {'conversation' if _is_chat(files) else 'document'} starts and ends, decoded."


def _sample_html(files: TokenFiles) -> Markup:
    styles = {"special": "tw-pair-mark", "gap": "tw-hint", "text": ""}
    spans = [
        Markup('<span class="{}{}">{}</span>').format(
            styles[kind], " tw-shaded" if learnt else "", plain(text.translate(LINE_MARKS))
        )
        for text, kind, learnt in files.sample
    ]
    title = _sample_title(files) + (" What is learnt is shaded." if _is_chat(files) else "")
    return joined([heading("A sample"), hint(title), Markup('<p class="tw-sample">{}</p>').format(joined(spans))])


def _terminal_sample(files: TokenFiles) -> Text:
    drawn = Text(overflow="fold")
    for learnt, stretches in groupby(files.sample, lambda stretch: stretch.learnt):
        drawn.append("⟦" * learnt)
        for text, kind, _ in stretches:
            drawn.append(terminal_safe(text).translate(LINE_MARKS), {"special": "bold", "gap": "dim"}.get(kind))
        drawn.append("⟧" * learnt)
    return drawn
