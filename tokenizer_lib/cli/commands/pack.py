from dataclasses import dataclass
from typing import Annotated, Any

import typer

from tokenizer_lib.cli.commands.pack_nemo import NemoFlags, with_nemo_flags
from tokenizer_lib.cli.flags import FlagsOf, Given
from tokenizer_lib.cli.options import JsonFlag, OverwriteFlag
from tokenizer_lib.cli.output import note, print_json, progress_bar, show
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.packing.options import FILES_GROUP, PackOptions
from tokenizer_lib.wording import listed
from tokenizer_lib.workflows.requests.writing import PackRequest
from tokenizer_lib.workflows.sources import Place


def _file(metavar: str, help_text: str) -> Any:
    return typer.Option(metavar=metavar, help=help_text, rich_help_panel=FILES_GROUP, show_default=False)


@dataclass(frozen=True)
class _PackFiles:
    src: Annotated[str | None, _file("FILE", "The source text, one sentence a line or a row.")] = None
    tgt: Annotated[str | None, _file("FILE", "Its translation, line for line, unless --src is a table with both.")] = (
        None
    )
    out: Annotated[str | None, _file("DIR", "The folder for shards and tokenizers.")] = None


def command(
    files: _PackFiles,
    flags: Annotated[Given, FlagsOf(PackOptions)],
    nemo: NemoFlags,  # type: ignore[valid-type]
    overwrite: OverwriteFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Turn two aligned files, a table or a TMX file into length-sorted batches in tar shards, for translation.

    The format is that of NeMo 1.x, and every flag of its `create_tarred_parallel_dataset.py` works too.

    Example: `tokenizer-workbench pack --src train.en --tgt train.fr --out shards --shared-tokenizer --clean`
    """
    options, notes = with_nemo_flags(vars(files) | flags, nemo)
    if missing := [f"--{name}" for name in ("src", "out") if not options.get(name)]:
        raise WorkbenchError(f"pack needs {listed(missing)}, as in: pack --src train.en --tgt train.fr --out shards")
    note(*notes)

    from tokenizer_lib.render.packing import further_notes, terminal_pack
    from tokenizer_lib.workflows.pack import run_pack

    src, tgt, out = options.pop("src"), options.pop("tgt", None), options.pop("out")
    target = Place.typed(tgt) if tgt else None
    request = PackRequest(Place.typed(src), target, Place.typed(out, overwrite=overwrite), PackOptions.of(options))
    with progress_bar() as progress:
        run = run_pack(request, progress)
    if as_json:
        print_json(run.packed.to_dict() | {"notes": [*notes, *run.notes], "command": run.command})
    else:
        show(terminal_pack(run.packed))
    note(*(run.notes if as_json else further_notes(run.packed, run.notes)))
