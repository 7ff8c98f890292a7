"""The flags that give several named sources in place of one corpus."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tokenizer_lib.cli.flags import FlagsOf, Given, with_option_groups
from tokenizer_lib.corpus.mix_options import DATASET_PREFIX, GROUP, SAMPLE_PREFIX, Balance, named_values
from tokenizer_lib.corpus.options import Origin, ReadOptions
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.wording import listed

if TYPE_CHECKING:
    from tokenizer_lib.corpus import Corpus

_Opener = Callable[[Sequence[str], Given, Given], "Corpus"]
"""From files, the flags of ``Origin`` and those of ``ReadOptions`` to one corpus."""

_SOURCE_HELP = (
    "A source of a mix: a file, a folder, a quoted glob, `sample:NAME` or `dataset:ID`. "
    "Repeatable, also with the same name for more files. "
    "Without `NAME=`, each file or folder is a source, named by the part of its path that differs."
)
_OWN_FLAGS_HELP = "Corpus flags for one source alone, such as `'notes=--column body'`. Repeatable."


def _repeated(flag: str, metavar: str, help_text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help_text, rich_help_panel=GROUP, show_default=False)


@dataclass(frozen=True)
class MixFlags:
    balance: Annotated[Given, FlagsOf(Balance)]
    sources: Annotated[list[str] | None, _repeated("--source", "NAME=FILE", _SOURCE_HELP)] = None
    source_flags: Annotated[list[str] | None, _repeated("--source-flags", "NAME=FLAGS", _OWN_FLAGS_HELP)] = None

    def __post_init__(self) -> None:
        if (self.balance or self.source_flags) and not self.sources:
            raise CorpusError(
                "--share, --temperature and --source-flags belong to a mix. "
                "Name its sources, as in --source en=english.txt --source et=estonian.txt"
            )

    def open(self, open_corpus: _Opener, reading: Given) -> "Corpus":
        """``reading`` holds for every source, unless one has its own flag."""
        from tokenizer_lib.corpus.mixing import mix

        places = _by_name(_named_sources(self.sources or ()))
        own_flags = _by_name(named_values(self.source_flags or (), "source_flags", "'notes=--column body'"))
        if unknown := [name for name in own_flags if name not in places]:
            raise CorpusError(f"--source-flags names {listed(unknown)}, but the sources are {listed(places)}.")
        corpora = {}
        for name, typed in places.items():
            try:
                files, origin = _files_or_origin(typed)
                own_origin, own_reading = _parsed(" ".join(own_flags.get(name, ())))
                corpora[name] = open_corpus(files, origin | own_origin, reading | own_reading)
            except CorpusError as error:
                raise CorpusError(f"{name}: ", error.message) from error
        return mix(corpora, **self.balance)


def _named_sources(typed: Sequence[str]) -> list[tuple[str, str]]:
    """``text/*.txt`` gives a source for each file, so that ten languages take one flag."""
    from tokenizer_lib.workflows.languages import language_paths

    unnamed = [word for word in typed if "=" not in word and not word.startswith((SAMPLE_PREFIX, DATASET_PREFIX))]
    named = named_values([word for word in typed if word not in unnamed], "source", "code=sample:code")
    return [*named, *((name, str(path)) for name, path in language_paths(unnamed).items())]


def _by_name(pairs: Sequence[tuple[str, str]]) -> dict[str, list[str]]:
    return {name: [value for other, value in pairs if other == name] for name, _ in pairs}


def _files_or_origin(places: list[str]) -> tuple[list[str], Given]:
    for key, prefix in (("sample", SAMPLE_PREFIX), ("dataset", DATASET_PREFIX)):
        if any(place.startswith(prefix) for place in places):
            if len(places) > 1:
                raise CorpusError(f"A {key} is a source by itself. Give it a name of its own.")
            return [], {key: places[0].removeprefix(prefix)}
    return places, {}


def _parsed(typed: str) -> tuple[Given, Given]:
    """The flags of ``Origin`` and of ``ReadOptions``, read as a command reads them."""
    found: list[tuple[Given, Given]] = []

    def source(origin: Annotated[Given, FlagsOf(Origin)], reading: Annotated[Given, FlagsOf(ReadOptions)]) -> None:
        found.append((origin, reading))

    parser = typer.Typer(add_completion=False)
    parser.command(add_help_option=False)(with_option_groups(source))
    try:
        parser(shlex.split(typed), standalone_mode=False)
    except Exception as error:  # Typer has no public name for its usage errors in all the versions that we take
        why = getattr(error, "format_message", error.__str__)().rstrip(".")
        raise CorpusError(f"Cannot read --source-flags {typed!r}: {why}. Give flags of the Corpus group.") from error
    return found[0]
