"""Aligned files, one for each language."""

import glob
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os.path import lexists
from pathlib import Path, PurePath

from tokenizer_lib.corpus import read_aligned_lines
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.files import PathLike
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.settings import Limits
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.wording import counted
from tokenizer_lib.workflows.command import command_line
from tokenizer_lib.workflows.studies import Study, study_languages, tokenizer_arguments


def language_names(file_names: Sequence[str]) -> list[str]:
    """What sets each name apart: ``train.en`` and ``train.fr`` are "en" and "fr", ``en/a.txt`` and ``fr/a.txt`` too."""
    parts = [[word for part in PurePath(name).parts for word in part.split(".")] for name in file_names]
    common = set.intersection(*map(set, parts)) if parts else set()
    names = [".".join(word for word in words if word not in common) for words in parts]
    return names if all(names) and len(set(names)) == len(names) else list(file_names)


def language_paths(arguments: Sequence[str]) -> dict[str, Path]:
    """Each argument is a file, a glob, or ``NAME=FILE``."""
    arguments = [
        path
        for word in arguments
        for path in ([word] if lexists(word) else sorted(glob.glob(word)) or [word])  # noqa: PTH207
    ]
    labelled = {word: word.split("=", 1) for word in arguments if "=" in word[1:] and not lexists(word)}
    bare = [word for word in arguments if word not in labelled]
    names = dict(zip(bare, language_names(bare), strict=True))
    paths: dict[str, Path] = {}
    for word in arguments:
        language, path = labelled.get(word) or (names[word], word)
        if language in paths:
            raise CorpusError(f"The language {language} is given twice. Give each once, or name them as NAME=FILE.")
        paths[language] = Path(path)
    return paths


def study_language_files(
    named: Mapping[str, Tokenizer],
    paths: Mapping[str, PathLike],
    *,
    reference: str | None = None,
    encoding: str | None = None,
    typed: Sequence[str] = (),
    upload_limits: Limits | None = None,
    progress: Progress = silent,
) -> Study:
    """With no ``paths``, on the bundled sample. The command names uploads without the folder that they lie in."""
    texts, notes = read_languages(paths, encoding=encoding, limits=upload_limits)
    study = study_languages(named, texts or None, reference=reference, progress=progress)
    assert study.languages is not None
    words = tokenizer_arguments(named, typed)
    for language, path in paths.items():
        words += ["--file", f"{language}={Path(path).name if upload_limits else path}"]
    for flag, value in (("--reference", reference), ("--encoding", encoding)):
        words += [flag, value] if value else []
    languages = replace(study.languages, notes=(*notes, *study.languages.notes))
    return replace(study, languages=languages, command=command_line("languages", *words, "--report", "report.html"))


def read_languages(
    paths: Mapping[str, PathLike], *, encoding: str | None = None, limits: Limits | None = None
) -> tuple[dict[str, list[str]], list[str]]:
    """The sentences by language, and notes on the reading. A line that is blank in any file is left out of all."""
    notes: list[str] = []
    lines = {
        language: list(read_aligned_lines(path, encoding=encoding, name=Path(path).name, limits=limits, notes=notes))
        for language, path in paths.items()
    }
    for sentences in lines.values():
        while sentences and not sentences[-1].strip() and len(sentences) > min(map(len, lines.values())):
            sentences.pop()
    if len({len(sentences) for sentences in lines.values()}) > 1:
        return lines, notes  # the comparison refuses these, and says which differ
    rows = list(zip(*lines.values(), strict=True))
    whole = [row for row in rows if all(map(str.strip, row))]
    if lines and not whole:
        raise CorpusError("No line has text in all the files. Give the same sentences in each, one on a line.")
    if blank := len(rows) - len(whole):
        notes.append(f"Left out {counted(blank, 'line')} with no text in at least one language.")
    return {language: [row[place] for row in whole] for place, language in enumerate(lines)}, notes
