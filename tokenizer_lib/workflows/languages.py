"""What each language costs, on files or sentences that say the same in all of them."""

import glob
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os.path import lexists
from pathlib import Path, PurePath
from typing import Any

from tokenizer_lib.analysis.compare.languages import check_languages, full_language_comparison
from tokenizer_lib.analysis.scores.inputs import Tokenizers, by_name
from tokenizer_lib.corpus import Corpus, Mix, aligned_sample, as_corpus, read_aligned_lines
from tokenizer_lib.corpus.aligned import Sentences, language_columns, unpack_aligned_files
from tokenizer_lib.corpus.formats.columns import ColumnError
from tokenizer_lib.corpus.options import ReadOptions
from tokenizer_lib.errors import CorpusError, Setting
from tokenizer_lib.files import PathLike, scratch_folder
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.settings import Limits
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.wording import counted, listed
from tokenizer_lib.workflows.compare import Study, example_splits, tokenizer_sources
from tokenizer_lib.workflows.requests.judging import LanguagesRequest
from tokenizer_lib.workflows.sources import GivenTokenizer, Place, open_by_name, pinned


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


def study_languages(
    tokenizers: Tokenizers,
    texts: Mapping[str, Iterable[str]] | None = None,
    *,
    reference: str | None = None,
    progress: Progress | bool = silent,
) -> Study:
    """What each language costs, with its first sentence as each tokenizer splits it."""
    sources = [GivenTokenizer.of(tokenizer, name) for name, tokenizer in by_name(tokenizers).items()]
    if texts is not None:
        check_languages(texts)
    with reporting(progress) as report:
        return run_languages(LanguagesRequest(sources, texts, reference), report)


def run_languages(request: LanguagesRequest, progress: Progress = silent) -> Study:
    progress(Step("Opening the tokenizers"))
    named = open_by_name(request.tokenizers)
    corpora, notes = open_languages(request)
    study = languages_study(named, corpora, request.reference, notes, progress)
    exact = list(map(pinned, named.values(), dict.fromkeys(request.tokenizers)))
    return replace(study, command=replace(request, tokenizers=exact).command, request=request)


def open_languages(request: LanguagesRequest) -> tuple[dict[str, Corpus] | None, list[str]]:
    """Each language's sentences, or None for the sample, and notes on the reading."""
    given = request.texts
    if given is None:
        return None, []
    limits, notes, formats = request.limits, list[str](), Counter[str]()
    options: dict[str, Any] = {name: getattr(request, name) for name in ("encoding", "format", "header")}
    files = {language: text.path for language, text in given.items() if isinstance(text, Place)}
    columns = _own_columns(files) | (dict.fromkeys(files, request.column) if request.column else {})
    with scratch_folder() as scratch:
        if len(files) == len(given) == 1:  # one file can only be an archive or a table of them all
            (path,) = files.values()
            files = _unpacked(path, scratch, limits)
            columns = dict.fromkeys(files, request.column)
            if not files:
                columns = dict(_languages_in(path, request.column, limits, notes, options))
                files = dict.fromkeys(columns, path)
            given = {language: Place.typed(path) for language, path in files.items()}
        read, said = read_languages(files, columns, limits=limits, formats=formats, **options)
    return _corpora(given, read, formats), [*notes, *said]


def open_parity(given: Mapping[str, Place | Iterable[str]], corpus: Corpus) -> tuple[dict[str, Corpus], list[str]]:
    """The aligned lines of each source, and notes on the reading. One file is a table with a column for each."""
    table = next(iter(given.values())) if len(given) == 1 else None
    if isinstance(table, Place) and isinstance(corpus, Mix) and given.keys().isdisjoint(corpus.sources):
        if not language_columns(table.path, name=table.path.name, limits=None, notes=[]):
            raise CorpusError(
                f"{table.path.name} has no columns. Give aligned lines for each of {listed(corpus.sources)}, "
                "or one table with a column for each."
            )
        given = dict.fromkeys(corpus.sources, table)
    files = {language: text.path for language, text in given.items() if isinstance(text, Place)}
    try:
        read, notes = read_languages(files, _own_columns(files))
    except ColumnError as error:  # its own advice is an option that would go to the sources
        raise CorpusError(
            f"The aligned text has the columns {listed(map(repr, error.columns[:30])) or 'of no table'}. "
            f"Give one table with the columns {listed(files)}, or a file for each with a column called text."
        ) from error
    return _corpora(given, read, Counter()), notes


def _corpora(
    given: Mapping[str, Place | Iterable[str]], read: Mapping[str, list[str]], formats: Counter[str]
) -> dict[str, Corpus]:
    return {
        name: Corpus(Sentences(read[name], formats), name="the given texts")
        if isinstance(text, Place)
        else as_corpus(text)
        for name, text in given.items()
    }


def _own_columns(files: Mapping[str, Path]) -> dict[str, str | None]:
    """Where languages share a file, each is the column of its name."""
    uses = Counter(files.values())
    return {language: language for language, path in files.items() if uses[path] > 1}


def _languages_in(
    table: Path, asked: str | None, limits: Limits | None, notes: list[str], options: Mapping[str, Any]
) -> dict[str, str]:
    """Each language's column, by a name for the language."""
    columns = ReadOptions(column=asked).column_names[1:]
    columns = columns or language_columns(table, name=table.name, limits=limits, notes=notes, **options)
    if len(columns) < 2:
        raise CorpusError(
            f"Languages are compared on the same sentences in two or more of them, but {table.name} has one. "
            "Give a file for each, or a table with a column for each. If it is such a table, give its format (",
            Setting("format", ...),
            ") or name the columns (",
            Setting("column", ...),
            ").",
        )
    return dict(zip(language_names(columns), columns, strict=True))


def languages_study(
    named: Mapping[str, Tokenizer],
    texts: Mapping[str, Iterable[str]] | None,
    reference: str | None,
    notes: Sequence[str],
    progress: Progress,
) -> Study:
    languages = full_language_comparison(named, texts, reference=reference, progress=progress)
    firsts = {language: next(iter(sentences)) for language, sentences in (texts or aligned_sample()).items()}
    return Study(
        tokenizer_sources(named),
        example_splits(named, [(name, sentence) for name in named for sentence in firsts.values()]),
        languages=replace(languages, notes=(*notes, *languages.notes)),
        first_sentences=firsts,
    )


def _unpacked(archive: Path, folder: Path, limits: Limits | None) -> dict[str, Path]:
    """Empty unless it holds several files."""
    members = unpack_aligned_files(archive, folder, limits=limits)
    return dict(zip(language_names(list(members)), members.values(), strict=True)) if len(members) > 1 else {}


def read_languages(
    paths: Mapping[str, PathLike], columns: Mapping[str, str | None], **options: Any
) -> tuple[dict[str, list[str]], list[str]]:
    """The sentences by language, and notes on the reading. A line that is blank in any file is left out of all."""
    notes: list[str] = []
    lines = {
        language: list(
            read_aligned_lines(path, name=Path(path).name, notes=notes, column=columns.get(language), **options)
        )
        for language, path in paths.items()
    }
    for sentences in lines.values():
        while sentences and not sentences[-1].strip() and len(sentences) > min(map(len, lines.values())):
            sentences.pop()
    if len({len(sentences) for sentences in lines.values()}) > 1:
        for language, sentences in lines.items():
            _check_has_lines(Path(paths[language]).name, sentences)
        return lines, notes  # the comparison refuses these, and says which differ
    rows = list(zip(*lines.values(), strict=True))
    whole = [row for row in rows if all(map(str.strip, row))]
    if lines and not whole:
        raise CorpusError("No line has text in all the files. Give the same sentences in each, one on a line.")
    if blank := len(rows) - len(whole):
        notes.append(f"Left out {counted(blank, 'line')} with no text in at least one language.")
    return {language: [row[place] for row in whole] for place, language in enumerate(lines)}, notes


def _check_has_lines(name: str, sentences: Sequence[str]) -> None:
    if not sentences:
        raise CorpusError(f"{name} is empty. Give the same sentences in each language, one on a line.")
    # A stray CR within a sentence must not shift the lines after it, so it ends no line.
    if len(sentences) == 1 and "\r" in sentences[0]:
        raise CorpusError(f"{name} ends its lines with CR alone. Save it with Unix (LF) or Windows (CRLF) line ends.")
