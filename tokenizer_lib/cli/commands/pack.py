"""``pack``: two aligned files into training shards."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from tokenizer_lib.cli.commands.pack_nemo import NemoFlags, with_nemo_flags
from tokenizer_lib.cli.output import JsonFlag, OverwriteFlag, note, print_json, progress_bar, say
from tokenizer_lib.cli.pack_options import PackFlags
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.wording import counted, listed, percent

if TYPE_CHECKING:
    from tokenizer_lib.packing import Packed


def command(
    flags: PackFlags,
    nemo: NemoFlags,  # type: ignore[valid-type]
    overwrite: OverwriteFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Turn two aligned files into length-sorted batches in tar shards, for training a translation model.

    The format is that of NeMo 1.x, and every flag of its `create_tarred_parallel_dataset.py` works too.

    Example: `tokenizer-workbench pack --src train.en --tgt train.fr --out shards --shared-tokenizer --clean`
    """
    options, notes = with_nemo_flags(asdict(flags), nemo)
    if missing := [f"--{name}" for name in ("src", "tgt", "out") if not options.get(name)]:
        raise WorkbenchError(f"pack needs {listed(missing)}, as in: pack --src train.en --tgt train.fr --out shards")
    for text in notes:
        note(text)

    from tokenizer_lib.packing import pack

    with progress_bar() as progress:
        packed = pack(**options, overwrite=overwrite, progress=progress)
    if as_json:
        print_json(packed.to_dict() | {"notes": [*notes, *packed.notes]})
    else:
        _describe(packed)
    for text in packed.notes:
        note(text)


def _describe(packed: "Packed") -> None:
    from tokenizer_lib.workflows.packing import drops, explanations, headline

    say(headline(packed), style="bold")
    for sentence in explanations(packed):
        say(sentence)
    say()
    for title, side in (("Source", packed.src), ("Target", packed.tgt)):
        facts = [
            f"{side.tokenizer} ({side.kind}, {side.vocab_size:,} entries)",
            counted(side.tokens, "token"),
            f"{percent(side.unknown_share)} unknown",
            f"longest row {max(side.lengths):,}",
            *([f"dropout {side.dropout:g}"] if side.dropout else []),
            *(["right to left"] if side.right_to_left else []),
        ]
        say(f"  {title:<9}{', '.join(facts)}")
    for reason, count in drops(packed):
        say(f"  Dropped  {counted(count, 'pair')}: {reason}")
    say(f"\nSaved in {packed.folder}, with {listed(filter(None, [packed.metadata_file, packed.dropped_file]))}.")
