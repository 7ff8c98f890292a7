"""The part of a corpus picker that mixes several of its choices, and the way from its controls to a mix."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from markupsafe import Markup

from tokenizer_lib.corpus.mix_options import Balance, MixOrigin
from tokenizer_lib.corpus.mixing import source_notes
from tokenizer_lib.errors import CorpusError, LimitError, Setting
from tokenizer_lib.options import options_of
from tokenizer_lib.render.parts.html import block, notice
from tokenizer_lib.render.sources import balance_html
from tokenizer_lib.web.components.form import control, given_in
from tokenizer_lib.web.parts import Choices, PagePart, picker, row
from tokenizer_lib.web.state.corpora import MixRef, ReadCorpus
from tokenizer_lib.wording import counted, listed
from tokenizer_lib.workflows.repeat import folder_name

MOST_SOURCES = 40

_OPTIONS = options_of(Balance)


def mix_controls(name: str, choices: Choices) -> dict[str, PagePart]:
    about = "Pick them, or drop in files. Each file is a source, and so is a whole zip."
    sources = picker(f"{name}-sources", "Sources", [], choices, only_choices=True, info=about)
    with row():
        shares = control(
            _OPTIONS["shares"], f"{name}-shares", info="By bytes, in the table's order.", placeholder="Such as 70, 30"
        )
        temperature = control(_OPTIONS["temperature"], f"{name}-temperature", info="Or: higher evens them out.")
    return {"sources": sources, "shares": shares, "temperature": temperature}


def source_names(wanted: Sequence[str]) -> list[str]:
    """Distinct words that a share and a command can go by."""
    if not wanted:
        raise CorpusError("The mix has no sources yet. Pick some under “Sources”, or drop in files.")
    if len(wanted) > MOST_SOURCES:
        raise LimitError(
            f"The page mixes up to {MOST_SOURCES} sources, not {len(wanted):,}. Zip the files that belong together, or "
            "on your own machine run: tokenizer-workbench train --source NAME=FILE --source NAME=FILE"
        )
    names: list[str] = []
    for word in map(folder_name, wanted):
        numbered = (f"{word}-{number}" for number in range(2, MOST_SOURCES + 1))
        names.append(next(name for name in (word, *numbered) if name not in names))
    return names


def mix_from(form: Mapping[str, Any], sources: Mapping[str, ReadCorpus]) -> MixRef:
    typed = form["shares"].replace(",", " ").replace("%", " ").split()
    if typed and not any("=" in word for word in typed):
        if len(typed) != len(sources):
            found = f"{counted(len(typed), 'number')}, and the mix has {counted(len(sources), 'source')}"
            raise CorpusError(Setting("shares"), f" has {found}: {listed(sources)}. Give one for each, or none.")
        typed = [f"{name}={share}" for name, share in zip(sources, typed, strict=True)]
    balance = Balance(**given_in({"shares": "\n".join(typed), "temperature": form["temperature"]}, _OPTIONS))
    origin = MixOrigin(sources={name: read.ref.origin for name, read in sources.items()}, balance=balance)
    return MixRef.of({name: read.ref for name, read in sources.items()}, origin)


def mix_preview(sources: Mapping[str, ReadCorpus], balance: Balance) -> Markup:
    sizes = {name: read.summary.bytes for name, read in sources.items()}
    table = pd.DataFrame({"bytes": sizes, "share": balance.shares_of(sizes), "weight": balance.weights(sizes)})
    notes = (note for name, read in sources.items() for note in source_notes(name, read.summary.notes))
    return block(balance_html(table.rename_axis("source")), *map(notice, notes))
