"""The words of a command line that read a corpus again."""

from tokenizer_lib.corpus import Corpus

STAND_IN_FILE = "corpus.txt"
"""Stands for text that came from no file: the user is to save it under this name."""


def corpus_arguments(corpus: Corpus, *, file_flag: str | None = None) -> list[str]:
    """Such as ``["notes.csv", "--column", "body"]``, not yet quoted for a shell.

    ``file_flag`` goes before each path, for commands that take them as ``--corpus FILE``.
    """
    origin, options = corpus.origin, corpus.origin.options
    paths = origin.paths or (() if origin.sample or origin.dataset else (STAND_IN_FILE,))
    words: list[str] = []
    for path in paths:
        words += [file_flag] if file_flag else []
        words.append(f"./{path}" if path.startswith("-") and path != "-" else path)
    values = {
        "--sample": origin.sample,
        "--dataset": origin.dataset,
        "--dataset-config": origin.config,
        "--dataset-split": origin.split,
        "--rows": origin.rows,
        "--column": options.column,
        "--unit": options.unit,
        "--encoding": options.encoding,
        "--format": options.format,
        "--delimiter": "tab" if options.delimiter == "\t" else options.delimiter,
        "--sample-size": options.sample_size,
        "--sample-seed": options.sample_seed or None,
    }
    for flag, value in values.items():
        words += [] if value is None else [flag, str(value)]
    switches = {
        "--header": options.header,
        "--no-header": options.header is False,
        "--skip-bad": options.skip_bad,
        "--drop-duplicates": options.drop_duplicates,
    }
    return words + [flag for flag, on in switches.items() if on]
