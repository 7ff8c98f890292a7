"""Choose a corpus, or bring one: files, pasted text, a Hub dataset, or a mix of those.

Its controls are part of the form. A job reads the corpus that they show, and the preview is only one more such job.
"""

import json
from dataclasses import replace
from functools import cache
from typing import Any

import gradio as gr

from tokenizer_lib.corpus import SAMPLES, ColumnError, Origin, ReadOptions, sample_corpus
from tokenizer_lib.corpus.formats.chat_documents import TAKEN_APART
from tokenizer_lib.errors import CorpusError, WorkbenchError
from tokenizer_lib.options import options_of
from tokenizer_lib.render.preview import preview_html
from tokenizer_lib.tokenizer.naming import distinct_names
from tokenizer_lib.web.components.form import control, given_in, typed_form
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.mix_form import mix_controls, mix_from, mix_preview, source_names
from tokenizer_lib.web.components.result import result_area
from tokenizer_lib.web.components.upload_box import upload_box
from tokenizer_lib.web.page import Page, Updates, error_html
from tokenizer_lib.web.state.corpora import CorpusInput, ReadCorpus, sample_ref
from tokenizer_lib.web.state.sources import CorpusRef
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.workflows.languages import language_names

NO_CORPUS = "none"

_FIRST, _PASTED, _DATASET, _MIX = "manual", "pasted", "dataset", "mix"
_SINGLE_CHOICES = [
    *((f"Sample: {label}", name) for name, label in SAMPLES.items()),
    ("Pasted text", _PASTED),
    ("A Hub dataset", _DATASET),
]
_COMMON_CHOICES = [*_SINGLE_CHOICES, ("A mix of several sources", _MIX)]
_PICK_COLUMNS = "Pick one or several."
_ORIGIN = options_of(Origin)
_DATASET_LOOKS: dict[str, dict[str, Any]] = {
    "config": {"min_width": 150},
    "split": {"min_width": 70},
    "rows": {"value": 50_000, "min_width": 90},
}
_READING = options_of(ReadOptions)
_READING["encoding"] = replace(
    _READING["encoding"],
    choices=("utf-8", "utf-16", "windows-1252", "windows-1251", "shift-jis", "gbk", "big5", "euc-kr"),
)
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
_LOOKS: dict[str, dict[str, Any]] = {"encoding": {"allow_custom_value": True, "filterable": True}}


async def corpus_from(visit: Visit, form: dict[str, Any]) -> CorpusRef:
    """The corpus that a picker's ``form`` shows. It is read now, unless it has been with these options."""
    if form["choice"] == _MIX:
        return mix_from(form, await _read_sources(visit, form))
    if form["choice"] in SAMPLES and not _reading_options(visit, form):
        return sample_ref(form["choice"])
    return (await _read(visit, form)).ref


class CorpusPicker:
    """Its list has the id ``TAB-corpus``. An ``optional`` one opens on no corpus."""

    def __init__(self, page: Page, tab: str, *, optional: bool = False) -> None:
        self._name = f"{tab}-corpus"
        self._common = [("No corpus", NO_CORPUS), *_COMMON_CHOICES] if optional else _COMMON_CHOICES
        self.form: dict[str, Any] = {}
        with gr.Column(elem_classes="tw-card"):
            self._draw(page, optional)
        self._options = {name: self.form[name] for name in _READING if name in self.form}
        page.offers(self.form["choice"], lambda visit: [*_uploads(visit), *self._common])
        page.offers(self.form["sources"], lambda visit: [*_uploads(visit), *_SINGLE_CHOICES])
        fills = [self.form["column"], self.form["chat"], self._mixing]
        self._job.runs(self._preview, self.form, [self._shown], fills=fills)
        done = [self.form[name].blur for name in ("dataset", *_DATASET_LOOKS)]
        self.changes = [*(one.change for one in self.form.values()), *done]
        self._job.follows([*self.changes, page.ready], done_at_start=True)
        self._wire_choosing(page)
        if not optional:
            self._wire_sharing(page)

    def showing(self, form: dict[str, Any]) -> Updates:
        """Make it show what another picker's ``form`` did."""
        values = {**form, "options_for": form["options_for"] or form["choice"]}
        return {component: values[name] for name, component in self.form.items()}

    def _draw(self, page: Page, optional: bool) -> None:
        name, form = self._name, self.form
        first = NO_CORPUS if optional else _FIRST
        # The choice that the reading options are meant for. Empty until the first one has been left.
        # It comes first, so that it has its new value by the time that the list reports a change.
        form["options_for"] = gr.Textbox("", visible=False, elem_id=f"{name}-options-for")
        form["choice"] = gr.Dropdown(
            self._common, value=first, label="Corpus", filterable=False, interactive=True, elem_id=name
        )
        self._upload = upload_box(
            page,
            "Drop your files, or browse",
            "Text, code, tables, JSON or Word, also zipped",
            elem_id=f"{name}-upload",
            multiple=True,
        )
        with gr.Column(visible=False, elem_id=f"{name}-mix") as self._mixing:
            form |= mix_controls(name, _SINGLE_CHOICES)
        self._job = JobButton(page, name, None)
        form["column"] = gr.Dropdown(
            [],
            value=[],
            label=_READING["column"].label,
            multiselect=True,
            visible=False,
            allow_custom_value=True,
            interactive=True,
            elem_id=f"{name}-column",
        )
        self._shown = result_area(html="" if optional else _opening_preview(), elem_id=f"{name}-preview")
        form["chat"] = control(_READING["chat"], visible=False, elem_id=f"{name}-chat")
        with gr.Accordion("Paste text, or use a Hub dataset", open=False):
            form[_PASTED] = gr.Textbox("", label="Pasted text", lines=4, max_lines=8, elem_id=f"{name}-pasted")
            # Half a name could be another dataset's, so these are read only once the visitor has left them.
            with gr.Column(elem_classes="tw-when-done"):
                form[_DATASET] = control(_ORIGIN[_DATASET], elem_id=f"{name}-dataset")
                with gr.Row():
                    for one, look in _DATASET_LOOKS.items():
                        form[one] = control(_ORIGIN[one], elem_id=f"{name}-{one}", **look)
        with gr.Accordion("Reading options", open=False):
            for row in _OPTION_ROWS:
                with gr.Row():
                    for one in row:
                        form[one] = control(_READING[one], elem_id=f"{name}-{one}", **_LOOKS.get(one, {}))

    def _wire_choosing(self, page: Page) -> None:
        """Bringing a corpus chooses it, or adds it to the mix. Options that were set for another one are cleared."""
        choice, options_for, sources = self.form["choice"], self.form["options_for"], self.form["sources"]
        blanks = json.dumps([one.value for one in self._options.values()])
        outputs = [sources, options_for, choice, *self._options.values()]
        keeping = json.dumps([*SAMPLES, NO_CORPUS])
        for trigger, source, new in (
            (self._upload.input, self._upload, "source.id"),
            *(
                (self.form[name].change, self.form[name], f"workbench.wasEdited('{self._name}-{name}') && '{name}'")
                for name in (_PASTED, _DATASET)
            ),
        ):
            script = f"""(source, old, mixed) => {{
                const chosen = {new}, blanks = {blanks}, same = workbench.unchanged, kept = blanks.map(same);
                if (!chosen) return [same(), same(), same(), ...kept];
                if (old === '{_MIX}') return [[...new Set([...mixed, chosen])], same(), same(), ...kept];
                return [same(), chosen, chosen, ...(chosen === old || {keeping}.includes(old) ? kept : blanks)];
            }}"""
            page.in_browser([trigger], script, [source, choice, sources], outputs)
        # An empty mix starts from the visitor's own corpus that was chosen before it.
        start = f"""(chosen, before, mixed) => {{
            const own = before && ![...{keeping}, '{_MIX}'].includes(before);
            return [chosen === '{_MIX}' && own && !mixed.length ? [before] : workbench.unchanged()];
        }}"""
        page.in_browser([choice.change], start, [choice, options_for, sources], [sources])
        page.in_browser([self.form[_DATASET].submit], "() => document.activeElement.blur()")
        forget = "(chosen, box) => [box && box.id !== chosen ? { ...workbench.unchanged(), value: null } : box]"
        page.in_browser([choice.change], forget, [choice, self._upload], [self._upload])
        page.on([choice.change], self._fill_options, [choice, options_for], [*self._options.values(), options_for])

    def _wire_sharing(self, page: Page) -> None:
        controls = list(self.form.values())
        untouched = json.dumps([one.value for one in controls])
        page.in_browser(self.changes, f"(...values) => workbench.corpusChanged('{self._name}', values)", controls)
        latest = f"(...values) => workbench.latestCorpus('{self._name}', values.slice(0, {len(controls)}), {untouched})"
        page.in_browser(page.opened, latest, controls, controls)
        # What is filled in while a control is not drawn fires no change.
        self._job.follows(page.opened, done_at_start=True)

    async def _fill_options(self, visit: Visit, choice: object, options_for: object) -> Updates:
        if choice == options_for:
            return {}
        typed = typed_form(_remembered_options(visit, choice), _READING)
        typed["column"] = typed["column"].splitlines()
        return {self.form["options_for"]: choice, **{one: typed[name] for name, one in self._options.items()}}

    async def _preview(self, visit: Visit, form: dict[str, Any]) -> Updates:
        is_mix = form["choice"] == _MIX
        shown = await (self._preview_mix if is_mix else self._preview_one)(visit, form)
        return {**shown, self._mixing: gr.update(visible=is_mix)}

    async def _preview_mix(self, visit: Visit, form: dict[str, Any]) -> Updates:
        blank = {self._shown: "", **{self.form[name]: gr.update(visible=False) for name in _FOR_ONE_SOURCE}}
        if not form["sources"]:
            return blank
        try:
            sources = await _read_sources(visit, form)
            preview = mix_preview(sources, mix_from(form, sources).balance)
        except WorkbenchError as error:
            return {**blank, self._job.status: error_html(visit.with_local_command(error))}
        return {**blank, self._shown: preview}

    async def _preview_one(self, visit: Visit, form: dict[str, Any]) -> Updates:
        column = self.form["column"]
        if form["choice"] == NO_CORPUS:
            return {self._shown: "", column: gr.update(visible=False)}
        try:
            summary = (await _read(visit, form)).summary
        except WorkbenchError as error:
            offered = list(error.columns) if isinstance(error, ColumnError) else []
            return {
                self._job.status: error_html(visit.with_local_command(error)),
                self._shown: "",
                column: gr.update(choices=offered, info=_PICK_COLUMNS, visible=bool(offered or form["column"])),
                self.form["chat"]: gr.update(visible=bool(form["chat"])),
            }
        found = "" if "column" in _reading_options(visit, form) else f"Automatic: {summary.column}. "
        return {
            self.form["chat"]: gr.update(visible=bool(TAKEN_APART in summary.notes or form["chat"])),
            self._shown: preview_html(summary, opened=form["choice"] not in SAMPLES),
            column: gr.update(
                choices=list(summary.columns), info=found + _PICK_COLUMNS, visible=len(summary.columns) > 1
            ),
        }


def _uploads(visit: Visit) -> list[tuple[str, str]]:
    """As choices, the newest first."""
    uploads = visit.uploads.corpora()
    labels = distinct_names([upload.name for upload in uploads])
    return [(label, one.id) for label, one in zip(labels, uploads, strict=True)][::-1]


async def _read(visit: Visit, form: dict[str, Any]) -> ReadCorpus:
    choice, options = form["choice"], _reading_options(visit, form)
    read = await visit.read_corpus(_input(visit, form, choice), options)
    if upload := visit.uploads.find(choice):
        upload.reading_options = options
        upload.save()
    return read


async def _read_sources(visit: Visit, form: dict[str, Any]) -> dict[str, ReadCorpus]:
    """Each with the options that it was last read with alone, under those that are set for the whole mix."""
    visit.check_form({"shares": form["shares"]}, "train")
    for_all = {name: value for name, value in _reading_options(visit, form).items() if name not in _FOR_ONE_SOURCE}
    wanted = [
        (name, source, _remembered_options(visit, choice) | for_all)
        for choice in dict.fromkeys(map(str, form["sources"] or ()))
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
            raise WorkbenchError("No text has been pasted. Open “Paste text, or use a Hub dataset”, and paste some.")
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
        raise WorkbenchError("No dataset is named. Open “Paste text, or use a Hub dataset”, and type its name.")
    return dataset


def _reading_options(visit: Visit, form: dict[str, Any]) -> dict[str, Any]:
    """Just after a corpus has been chosen from the list, the controls still hold the options of the one before."""
    if (form["options_for"] or _FIRST) != form["choice"]:
        return _remembered_options(visit, form["choice"])
    typed = {name: form[name] for name in _READING if name in form}
    if isinstance(typed["column"], list):
        typed["column"] = "\n".join(map(str, typed["column"]))
    visit.check_form(typed, "corpus")
    return given_in(typed, _READING)


def _remembered_options(visit: Visit, choice: object) -> dict[str, Any]:
    upload = visit.uploads.find(choice)
    return upload.reading_options if upload else {}


@cache
def _opening_preview() -> str:
    return preview_html(sample_corpus(_FIRST).summary(), opened=False)
