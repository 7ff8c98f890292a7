"""Choose a corpus, or bring one: files, pasted text or a Hub dataset. It is then on offer in every tab."""

import shutil
from dataclasses import replace
from typing import Any

import gradio as gr

from tokenizer_lib.corpus import SAMPLES, ColumnError, Origin, ReadOptions
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.options import options_of
from tokenizer_lib.render.preview import preview_html
from tokenizer_lib.web.components.form import control, given_in, typed_form
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.result import result_area
from tokenizer_lib.web.components.upload_box import upload_box
from tokenizer_lib.web.page import Handler, Page, Updates, error_html
from tokenizer_lib.web.state.corpora import CorpusInput, StoredCorpus, read_and_store, sample_summary
from tokenizer_lib.web.state.visit import Visit

_SAMPLE_CHOICES = [(f"Sample: {label}", name) for name, label in SAMPLES.items()]
_CHOICE = "corpus-choice"
_ORIGIN = options_of(Origin)
_READING = options_of(ReadOptions)
_READING["encoding"] = replace(
    _READING["encoding"],
    choices=("utf-8", "utf-16", "windows-1252", "windows-1251", "shift-jis", "gbk", "big5", "euc-kr"),
)
_OPTION_ROWS = (
    ("unit", "encoding"),
    ("format", "delimiter", "header"),
    ("skip_bad",),
    ("drop_duplicates",),
    ("sample_size", "sample_seed"),
)
_LOOKS: dict[str, dict[str, Any]] = {"encoding": {"allow_custom_value": True, "filterable": True}}


def corpus_picker(page: Page, tab: str, *, label: str = "Corpus") -> gr.Dropdown:
    """``Visit.corpus`` opens what the returned dropdown holds. Its id is ``TAB-corpus``."""
    picker = _CorpusPicker(page, f"{tab}-corpus", label)
    page.on([page.tab[tab].select], _latest_choice(picker.choice), outputs=[picker.choice])
    return picker.choice


def _latest_choice(choice: gr.Dropdown) -> Handler:
    """The corpus that the visitor chose last follows them from tab to tab."""

    async def follow(visit: Visit) -> Updates:
        latest = visit.workspace.recall(_CHOICE)
        return {choice: latest} if latest in [value for _, value in _choices(visit)] else {}

    return follow


class _CorpusPicker:
    def __init__(self, page: Page, name: str, label: str) -> None:
        self._name = name
        self._draw(page, label)
        page.offers(self.choice, _choices)
        page.self_restoring.append(self.choice)
        outputs = [self.choice, self.preview, self.column]
        reading = {"column": self.column, **self.options}
        for handler, inputs, trigger in (
            (self._take_upload, {"upload": self.upload}, self.upload.upload),
            (self._take_pasted, {"pasted": self.pasted}, self.use_pasted.click),
            (self._take_dataset, self.dataset, self.use_dataset.click),
            (self._read_again, reading, self.read_again.click),
            (self._read_again, reading, self.column.input),
        ):
            self.job.runs(handler, inputs, [*outputs, *self.options.values()], triggers=[trigger], keep=False)
        shown = [self.preview, self.column, *self.options.values()]
        page.on([self.choice.change], self._show_choice, [self.choice], shown, message=self.job.status)
        page.restores(self._restore, [self.choice, *shown])

    def _draw(self, page: Page, label: str) -> None:
        name = self._name
        with gr.Column(elem_classes="tw-card"):
            self.choice = gr.Dropdown(
                _SAMPLE_CHOICES, value="manual", label=label, filterable=False, interactive=True, elem_id=name
            )
            self.upload = upload_box(
                "Drop your files, or browse",
                "Text, code, CSV, JSON or Parquet, also zipped",
                elem_id=f"{name}-upload",
                multiple=True,
            )
            self.job = JobButton(page, name, None)
            self.column = gr.Dropdown(
                label=_READING["column"].label,
                visible=False,
                allow_custom_value=True,
                interactive=True,
                elem_id=f"{name}-column",
            )
            self.preview = result_area(elem_id=f"{name}-preview")
            with gr.Accordion("Paste text, or use a Hub dataset", open=False):
                self.pasted = gr.Textbox(label="Pasted text", lines=4, max_lines=8, elem_id=f"{name}-pasted")
                self.use_pasted = gr.Button("Use this text", size="md")
                self.dataset = {"name": control(_ORIGIN["dataset"])}
                with gr.Row():
                    self.dataset |= {
                        "config": control(_ORIGIN["config"], min_width=150),
                        "split": control(_ORIGIN["split"], min_width=70),
                        "rows": control(_ORIGIN["rows"], value=50_000, min_width=90),
                    }
                self.use_dataset = gr.Button("Use this dataset", size="md")
            with gr.Accordion("Reading options", open=False):
                self.options: dict[str, Any] = {}
                for names in _OPTION_ROWS:
                    with gr.Row():
                        self.options |= {one: control(_READING[one], **_LOOKS.get(one, {})) for one in names}
                self.read_again = gr.Button("Read again", size="md")

    async def _take_upload(self, visit: Visit, form: dict[str, Any]) -> Updates:
        if not (files := visit.uploaded(form["upload"])):
            raise WorkbenchError("The upload did not arrive. Try it again.")
        return await self._read(visit, CorpusInput(files=tuple(files)), {})

    async def _take_pasted(self, visit: Visit, form: dict[str, Any]) -> Updates:
        pasted = visit.check_typed(form["pasted"], "tokenizer-workbench train FILE")
        return await self._read(visit, CorpusInput(pasted=pasted), {})

    async def _take_dataset(self, visit: Visit, form: dict[str, Any]) -> Updates:
        visit.check_form(form, "corpus")
        dataset = {key: (value.strip() if isinstance(value, str) else value) or None for key, value in form.items()}
        if not dataset["name"]:
            raise WorkbenchError("Type a dataset's name, such as Salesforce/wikitext.")
        return await self._read(visit, CorpusInput(dataset=dataset), {})

    async def _read_again(self, visit: Visit, form: dict[str, Any]) -> Updates:
        visit.check_form(form, "corpus")
        options = given_in(form, _READING)
        return await self._read(visit, visit.workspace.recall(self._source_key, CorpusInput(sample="manual")), options)

    async def _read(self, visit: Visit, source: CorpusInput, options: dict[str, Any]) -> Updates:
        """The source is remembered first, so that other options can be tried on one that was refused."""
        visit.workspace.remember(self._source_key, source)
        visit.workspace.remember(_CHOICE, None)
        visit.local_command = source.command
        folder = visit.discard_afterwards(visit.workspace.new_folder("corpora"))
        try:
            stored = await visit.run(read_and_store, source, options, folder, visit.settings.limits, visit.token)
        except WorkbenchError as error:
            columns = error.columns if isinstance(error, ColumnError) else ()
            return {
                self.job.status: error_html(visit.with_local_command(error)),
                self.choice: None,
                self.preview: "",
                self.column: gr.update(choices=list(columns), value=None, visible=bool(columns)),
            }
        visit.keep(folder)
        kept: dict[str, StoredCorpus] = visit.workspace.recall("corpora", {})
        for key in [key for key, earlier in kept.items() if earlier.source == source]:
            shutil.rmtree(visit.workspace.folder / "corpora" / key, ignore_errors=True)
            del kept[key]
        visit.workspace.remember("corpora", {folder.name: stored, **kept})
        return {self.choice: folder.name, **await self._show_choice(visit, folder.name)}

    async def _show_choice(self, visit: Visit, choice: str | None) -> Updates:
        if choice is None:
            return {self.job.status: gr.skip()}
        if visit.known and (choice != "manual" or visit.workspace.folder.exists()):
            visit.workspace.remember(_CHOICE, choice)
        if choice in SAMPLES:
            source, options, summary = CorpusInput(sample=choice), {}, await visit.live(sample_summary, choice)
        else:
            stored = visit.stored_corpus(choice)
            source, options, summary = stored.source, stored.options, stored.summary
        if visit.workspace.folder.exists():
            visit.workspace.remember(self._source_key, source)
        typed = typed_form(options, _READING)
        columns = list(summary.columns)
        return {
            self.preview: preview_html(summary, opened=source.sample is None),
            self.column: gr.update(choices=columns, value=summary.column, visible=len(columns) > 1),
            **{component: typed[name] for name, component in self.options.items()},
        }

    async def _restore(self, visit: Visit) -> Updates:
        choice = visit.workspace.recall(_CHOICE)
        choice = choice if choice in [value for _, value in _choices(visit)] else "manual"
        return {self.choice: choice, **await self._show_choice(visit, choice)}

    @property
    def _source_key(self) -> str:
        return f"{self._name}-source"


def _choices(visit: Visit) -> list[tuple[str, str]]:
    own, labels = [], []
    for key, stored in reversed(visit.workspace.recall("corpora", {}).items()):
        labels.append(stored.summary.name)
        earlier = labels.count(stored.summary.name) - 1
        own.append((stored.summary.name + (f" ({earlier + 1})" if earlier else ""), key))
    return [*reversed(own), *_SAMPLE_CHOICES]
