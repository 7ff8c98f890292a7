"""Pack's Parallel text view: two aligned files and their tokenizers on the left; the shards on the right."""

import asyncio
import shutil
from pathlib import Path
from typing import Any

from tokenizer_lib.corpus import aligned_sample
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.packing import Packed
from tokenizer_lib.packing.options import SIDES
from tokenizer_lib.render.packing import pack_view
from tokenizer_lib.render.parts.html import block, button_row, empty_state, hint, lead
from tokenizer_lib.tokenizer.naming import distinct_names
from tokenizer_lib.web.components.job_button import JobButton
from tokenizer_lib.web.components.result import about
from tokenizer_lib.web.components.upload_box import upload_box
from tokenizer_lib.web.page import Page, Updates
from tokenizer_lib.web.parts import area, card, side_by_side
from tokenizer_lib.web.server.work import as_one_file
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.web.tabs.pack_parallel_form import TRAIN_ONE, options_from, pack_controls
from tokenizer_lib.wording import listed
from tokenizer_lib.workflows.pack import run_pack
from tokenizer_lib.workflows.requests.writing import PackRequest
from tokenizer_lib.workflows.sources import Place

_INVITATION = (
    "Turn two aligned files into shards for training a translation model.",
    "Pairs of like length share a batch, so that little of it is padding. NeMo 1.x and webdataset read the shards.",
)
_NEXT = (
    "Drop a source file and its translation, then press Pack. Or press Pack now, to try it on a few sample sentences."
)
_FOLDER = "shards"
_SAMPLE_FILES = {"sample.en": "English", "sample.fr": "French"}
_BOXES = {
    "src": ("Drop the source file, or browse", "One sentence a line, or a table or TMX file with both languages"),
    "tgt": ("Drop the target file, or browse", "Its translation, line for line, such as train.fr"),
}


def parallel_text_view(page: Page) -> None:
    with side_by_side() as (left, right):
        with left:
            with card():
                boxes = {side: upload_box(*_BOXES[side], elem_id=f"pack-{side}", command="pack") for side in SIDES}
            with card():
                controls = pack_controls(page)
            job = JobButton(page, "pack", "Pack")
        with right:
            result = area("pack-result", block(lead(*_INVITATION), empty_state(_NEXT)))

    async def show(visit: Visit, form: dict[str, Any]) -> Updates:
        return {result: await _packed_html(visit, form)}

    job.runs(show, boxes | controls, [result])


async def _packed_html(visit: Visit, form: dict[str, Any]) -> str:
    request = await _request(visit, form)
    visit.request, out = request, request.out
    visit.check_vocab_size(max(request.options.side(side).vocab_size or 0 for side in SIDES))

    view = await visit.carry_out(run_pack, request, pack_view, download=out)

    archive, trained = as_one_file(out.path), _trained_tokenizers(request, view.packed)
    names = [visit.shelf.add(folder, name) for name, folder in trained.items()]
    await asyncio.to_thread(shutil.rmtree, out.path)
    await asyncio.to_thread(visit.site.workspaces.reserve, visit.workspace)
    remarks = [hint(f"The other tabs now offer {listed(names)}.")] if names else []
    if request.src.path.parent == out.path:
        remarks.append(hint("These are model-written sample sentences, which the zip holds too."))
    link = visit.result.download(archive, archive.name, "Download shards and tokenizers", primary=True)
    subject = about(f"Shards of {listed(file.argument for file in (request.src, request.tgt) if file)}")
    return block(subject, view.lead, button_row(link, *remarks), view.details)


async def _request(visit: Visit, form: dict[str, Any]) -> PackRequest:
    visit.check_form(form, "pack")
    out = visit.place(_FOLDER)
    src, *tgt = _uploaded_files(visit, form) if any(form[side] for side in SIDES) else _sample_files(out.path)
    choices = {f"{side}_tokenizer": form[f"{side}_tokenizer"] for side in SIDES}
    given = {name: await visit.tokenizer(choice) for name, choice in choices.items() if choice and choice != TRAIN_ONE}
    options = options_from({name: value for name, value in form.items() if name not in choices})
    return PackRequest(src, tgt[0] if tgt else None, out, options, given, visit.settings.limits)


def _uploaded_files(visit: Visit, form: dict[str, Any]) -> list[Place]:
    found = {title: visit.uploaded(form[side]) for side, title in SIDES.items()}
    if not found["source"]:
        raise WorkbenchError("Packing needs a source. Drop the source file, then press Pack again.")
    paths = {title: files[0] for title, files in found.items() if files}
    names = distinct_names(
        [path.name for path in paths.values()], [f"{title}/{path.name}" for title, path in paths.items()]
    )
    return list(map(Place, paths.values(), names))


def _sample_files(folder: Path) -> list[Place]:
    """Written into the result, so that the command that is shown has its files."""
    folder.mkdir()
    for name, language in _SAMPLE_FILES.items():
        (folder / name).write_bytes("".join(line + "\n" for line in aligned_sample()[language]).encode())
    return [Place(folder / name, name) for name in _SAMPLE_FILES]


def _trained_tokenizers(request: PackRequest, packed: Packed) -> dict[str, Path]:
    """The folder of each new tokenizer, by a name for it."""
    src = request.src.argument
    src, tgt = (src, request.tgt.argument) if request.tgt else (f"{src}-source", f"{src}-target")
    shared = packed.src.tokenizer == packed.tgt.tokenizer
    sides = {f"{src}-{tgt}": packed.src} if shared else {src: packed.src, tgt: packed.tgt}
    return {
        f"packed-{name.replace('.', '-')}-{side.vocab_size}": packed.folder / side.tokenizer
        for name, side in sides.items()
        if side.trained
    }
