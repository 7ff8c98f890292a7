"""What a result's command names, but the visitor has no file of: pasted text, and tokenizers kept by a hosted page."""

import shutil
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path

from markupsafe import Markup

from tokenizer_lib.render.parts.html import block, button_row, hint
from tokenizer_lib.web.state.corpora import MixRef
from tokenizer_lib.web.state.sources import CorpusRef, TokenizerRef
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.wording import listed
from tokenizer_lib.workflows.repeat import STAND_IN_FILE, stand_in_file


def command_files(visit: Visit) -> Markup:
    """A download that makes the command run as it is shown, or nothing if it does already."""
    needed = dict(_needed(visit.request, visit.workspace.folder))
    if not needed:
        return Markup()
    folder = visit.result.folder / "command-files"
    folder.mkdir()
    for name, content in needed.items():
        if isinstance(content, Path):
            shutil.copytree(content, folder / name)
        else:
            (folder / name).write_bytes(content.encode(errors="replace"))
    archive = Path(shutil.make_archive(str(folder), "zip", folder))
    shutil.rmtree(folder)
    link = visit.result.download(archive, archive.name, "Files for the command")
    return block(button_row(link, hint(f"The command needs {listed(needed)}. Unpack this where you run it.")))


def _needed(value: object, workspace: Path, file: str = STAND_IN_FILE) -> Iterator[tuple[str, str | Path]]:
    if isinstance(value, TokenizerRef):
        if value.hub_id is None and value.path.is_relative_to(workspace) and value.path.is_dir():
            yield value.argument, value.path
    elif isinstance(value, MixRef):
        for name, source in value.sources.items():
            yield from _needed(source, workspace, stand_in_file(name))
    elif isinstance(value, CorpusRef):
        if value.pasted is not None:
            yield file, value.pasted
    elif is_dataclass(value):
        yield from _needed([getattr(value, field.name) for field in fields(value)], workspace)
    elif isinstance(value, Mapping | list | tuple):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from _needed(inner, workspace)
