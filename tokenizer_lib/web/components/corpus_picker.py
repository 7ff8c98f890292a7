"""Choose a corpus, or bring one: files, pasted text, a Hub dataset, or a mix of those.

Its controls are part of the form. A job reads the corpus that they show, and the preview is only one more such job.
``static/corpus.js`` makes one control follow another.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

from tokenizer_lib.corpus import SAMPLES, ColumnError, Origin, ReadOptions, sample_corpus
from tokenizer_lib.corpus.formats.chat_documents import TAKEN_APART
from tokenizer_lib.errors import CorpusError, WorkbenchError
from tokenizer_lib.options import options_of
from tokenizer_lib.render.preview import preview_html
from tokenizer_lib.tokenizer.naming import distinct_names
from tokenizer_lib.web.components.form import control, given_in
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.mix_form import mix_controls, mix_from, mix_preview, source_names
from tokenizer_lib.web.components.upload_box import upload_box
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.parts import PagePart, PartChange, area, column, fold, picker, row, select, text_box, unseen
from tokenizer_lib.web.state.corpora import CorpusInput, ReadCorpus, sample_ref
from tokenizer_lib.web.state.sources import CorpusRef
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.languages import language_names

NO_CORPUS = "none"

_PASTED, _DATASET, _MIX = "pasted", "dataset", "mix"
_SINGLE_CHOICES = [
    *((f"Sample: {label}", name) for name, label in SAMPLES.items()),
    ("Pasted text", _PASTED),
    ("A Hub dataset", _DATASET),
]
_COMMON_CHOICES = [*_SINGLE_CHOICES, ("A mix of several sources", _MIX)]
_PICK_COLUMNS = "Pick one or several."
_ORIGIN = options_of(Origin)
_DATASET_LOOKS: dict[str, dict[str, Any]] = {"config": {}, "split": {}, "rows": {"value": 50_000}}
_READING = options_of(ReadOptions)
_ENCODINGS = ("utf-8", "utf-16", "windows-1252", "windows-1251", "shift-jis", "gbk", "big5", "euc-kr")
_OPTION_ROWS = (
    ("unit", "encoding"),
    ("keep_line_ends", "separator"),
    ("format", "delimiter", "header"),
    ("skip_bad",),
    ("drop_duplicates",),
    ("sample_size", "sample_seed"),
)
_FOR_ONE_SOURCE = ("column", "chat")
"""Options that other files would refuse. A source of a mix has them from when it was chosen alone."""


async def corpus_from(visit: Visit, form: dict[str, Any]) -> CorpusRef:
    """The corpus that a picker's ``form`` shows. It is read now, unless it has been with these options."""
    if form["choice"] == _MIX:
        return mix_from(form, await _read_sources(visit, form))
    if form["choice"] in SAMPLES and not _reading_options(visit, form):
        return sample_ref(form["choice"])
    return (await _read(visit, form)).ref


class CorpusPicker:
    """Its list has the id ``TAB-corpus``, and opens on the sample ``first`` or on ``NO_CORPUS``."""

    def __init__(self, page: Page, tab: str, first: str = "manual") -> None:
        self._name = f"{tab}-corpus"
        common = [("No corpus", NO_CORPUS), *_COMMON_CHOICES] if first == NO_CORPUS else _COMMON_CHOICES
        self.form: dict[str, PagePart] = {}
        with column("tw-card tw-corpus"):
            self.form["choice"] = select(self._name, "Corpus", first, common)
            self._draw(page, first)
        page.offers(self.form["choice"], lambda visit: [*_uploads(visit), *common])
        page.offers(self.form["sources"], lambda visit: [*_uploads(visit), *_SINGLE_CHOICES])
        options = [name for name in self.form if name in _READING]
        page.script("corpusPicker", form=self.form, options=options, upload=self._upload, samples=list(SAMPLES))
        self._job.runs(self._preview, self.form, [self._shown])
        self._job.follows(done_at_start=True)

    def showing(self, form: dict[str, Any]) -> Updates:
        """Make it show what another picker's ``form`` did."""
        return {part: form[name] for name, part in self.form.items()}

    def _draw(self, page: Page, first: str) -> None:
        name, form = self._name, self.form
        # The reading options of each other corpus, as they stood when it was last chosen here.
        form["put_aside"] = unseen(f"{name}-put-aside", {}, dict)
        self._upload = upload_box(
            "Drop your files, or browse",
            "PDF, Word, EPUB, HTML, text, code, tables, JSON or zip",
            elem_id=f"{name}-upload",
            multiple=True,
        )
        with column("tw-if-mix"):
            form |= mix_controls(name, _SINGLE_CHOICES)
        self._job = JobButton(page, name, None)
        form["column"] = picker(f"{name}-column", _READING["column"].label, [], [], hidden=True)
        self._shown = area(f"{name}-preview", "" if first == NO_CORPUS else _opening_preview(first))
        form["chat"] = control(_READING["chat"], f"{name}-chat", hidden=True)
        with fold("Paste text, or use a Hub dataset"):
            form[_PASTED] = text_box(f"{name}-pasted", "Pasted text", lines=4)
            # Half a name could be another dataset's, so these are read only once the visitor has left them.
            with column("tw-when-done"):
                form[_DATASET] = control(_ORIGIN[_DATASET], f"{name}-dataset")
                with row():
                    for one, look in _DATASET_LOOKS.items():
                        form[one] = control(_ORIGIN[one], f"{name}-{one}", **look)
        with fold("Reading options"):
            for names in _OPTION_ROWS:
                with row():
                    form |= {one: _option_control(one, f"{name}-{one}") for one in names}

    async def _preview(self, visit: Visit, form: dict[str, Any]) -> Updates:
        blank = {self._shown: "", **{self.form[name]: PartChange(hidden=True) for name in _FOR_ONE_SOURCE}}
        choice = form["choice"]
        awaited = {_MIX: form["sources"], _PASTED: form[_PASTED].strip(), _DATASET: form[_DATASET].strip()}
        if choice == NO_CORPUS or not awaited.get(choice, True):
            return blank
        if choice != _MIX:
            return await self._preview_one(visit, form)
        try:
            sources = await _read_sources(visit, form)
            return {**blank, self._shown: mix_preview(sources, mix_from(form, sources).balance)}
        except WorkbenchError as error:
            return {**blank, self._job.status: error}

    async def _preview_one(self, visit: Visit, form: dict[str, Any]) -> Updates:
        columns, chat = self.form["column"], self.form["chat"]
        try:
            summary = (await _read(visit, form)).summary
        except WorkbenchError as error:
            offered = list(error.columns) if isinstance(error, ColumnError) else []
            return {
                self._job.status: error,
                self._shown: "",
                columns: PartChange(choices=offered, info=_PICK_COLUMNS, hidden=not (offered or form["column"])),
                chat: PartChange(hidden=not form["chat"]),
            }
        found = "" if form["column"] else f"Automatic: {summary.column}. "
        return {
            self._shown: preview_html(summary, opened=form["choice"] not in SAMPLES),
            columns: PartChange(
                choices=list(summary.columns), info=found + _PICK_COLUMNS, hidden=len(summary.columns) < 2
            ),
            chat: PartChange(hidden=not (TAKEN_APART in summary.notes or form["chat"])),
        }


def _option_control(name: str, elem_id: str) -> PagePart:
    option = _READING[name]
    if name == "encoding":
        return picker(elem_id, option.label, "", [(option.unset, ""), *_ENCODINGS])
    return control(option, elem_id)


def _uploads(visit: Visit) -> list[tuple[str, str]]:
    """As choices, the newest first."""
    uploads = visit.uploads.corpora()
    labels = distinct_names([upload.name for upload in uploads])
    return [(label, one.id) for label, one in zip(labels, uploads, strict=True)][::-1]


async def _read(visit: Visit, form: dict[str, Any]) -> ReadCorpus:
    return await visit.read_corpus(_input(visit, form, form["choice"]), _reading_options(visit, form))


async def _read_sources(visit: Visit, form: dict[str, Any]) -> dict[str, ReadCorpus]:
    """Each with the options that it had when it was chosen alone, under those that are set for the whole mix."""
    visit.check_form({"shares": form["shares"]}, "train")
    for_all = {name: value for name, value in _reading_options(visit, form).items() if name not in _FOR_ONE_SOURCE}
    wanted = [
        (name, source, _reading_options(visit, form["put_aside"].get(choice, {})) | for_all)
        for choice in dict.fromkeys(map(str, form["sources"]))
        for name, source in _as_sources(_input(visit, form, choice))
    ]
    sources = {}
    for name, (_, source, options) in zip(source_names([name for name, *_ in wanted]), wanted, strict=True):
        try:
            sources[name] = await visit.read_corpus(source, options)
        except CorpusError as error:
            alone = " Choose it alone under “Corpus” to set that, and then the mix again."
            raise CorpusError(f"{name}: ", error.message, alone if isinstance(error, ColumnError) else "") from error
    return sources


def _as_sources(given: CorpusInput) -> list[tuple[str, CorpusInput]]:
    if not given.files:
        return [(given.sample or given.dataset.get("name", _PASTED).rpartition("/")[2], given)]
    names = language_names([file.name for file in given.files]) if len(given.files) > 1 else [given.files[0].stem]
    return [(name, CorpusInput(files=(file,))) for name, file in zip(names, given.files, strict=True)]


def _input(visit: Visit, form: dict[str, Any], choice: str) -> CorpusInput:
    if choice in SAMPLES:
        return CorpusInput(sample=choice)
    if choice == _PASTED:
        if not (pasted := visit.check_typed(form[_PASTED], "tokenizer-workbench train FILE")).strip():
            raise WorkbenchError("There is no text yet. Paste some under “Pasted text”.")
        return CorpusInput(pasted=pasted)
    if choice == _DATASET:
        return CorpusInput(dataset=_dataset(visit, form))
    upload = visit.uploads.whole(choice, "this corpus", otherwise=", or choose another from the list")
    return CorpusInput(files=tuple(upload.files))


def _dataset(visit: Visit, form: dict[str, Any]) -> dict[str, Any]:
    typed = {"name": form[_DATASET], **{name: form[name] for name in _DATASET_LOOKS}}
    visit.check_form(typed, "corpus")
    dataset = {key: (value.strip() if isinstance(value, str) else value) or None for key, value in typed.items()}
    if not dataset["name"]:
        raise WorkbenchError(f"No dataset is named. Type its name under “{_ORIGIN[_DATASET].label}”.")
    return dataset


def _reading_options(visit: Visit, form: Mapping[str, Any]) -> dict[str, Any]:
    typed = {name: form[name] for name in _READING if name in form}
    visit.check_form(typed, "corpus")
    return given_in(typed, _READING)


@cache
def _opening_preview(sample: str) -> str:
    return preview_html(sample_corpus(sample).summary(), opened=False)
