"""Which column holds the text."""

import re
from collections.abc import Mapping, Sequence

from tokenizer_lib.errors import CorpusError, Message, Setting
from tokenizer_lib.wording import listed

TEXT_NAMES = ("text", "content")

_LONG_BYTES = 20
_MOST_LISTED = 30
_MOST_ASKED = 100


class ColumnError(CorpusError):
    """The text column is not obvious, or the one asked for is missing. ``columns`` are those to choose from."""

    def __init__(self, message: str, columns: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.columns = tuple(columns)
        self.has_words = False
        """Whether it is a choice between columns of words, and not a table of numbers."""


def folded(name: str) -> str:
    """A heading that wraps in its cell is also known by its words on one line."""
    return " ".join(name.split()).casefold()


def named_columns(file: str, columns: Sequence[str], asked: str | None) -> list[str]:
    """The columns that names alone settle: those asked for, or the only one called text or content."""
    if asked is None:
        usual = [name for name in columns if folded(name) in TEXT_NAMES]
        return usual if len(usual) == 1 else []
    found, words = [], asked.split(",", _MOST_ASKED)
    while words:
        # The longest run of words wins, since a name can have a comma of its own.
        runs = ((length, _match(columns, ",".join(words[:length]))) for length in range(len(words), 0, -1))
        length, name = next(((length, name) for length, name in runs if name is not None), (0, None))
        if name is None:
            raise column_choice(f"{file} has no column {words[0].strip()[:100]!r}", columns)
        found.append(name)
        words = words[length:]
    return list(dict.fromkeys(found))


def _match(columns: Sequence[str], asked: str) -> str | None:
    for matches in (
        [name for name in columns if name == asked],
        [name for name in columns if folded(name) == folded(asked)],
        [name for name in columns if folded(name).endswith("." + folded(asked))],
        [name for name in columns if _offered(name)[1:-1] == asked],
        [name for number, name in enumerate(columns, 1) if str(number) == asked.strip()],
    ):
        if len(matches) == 1:
            return matches[0]
    return None


def text_columns(file: str, samples: Mapping[str, Sequence[str]], asked: str | None) -> list[str]:
    """``samples`` has the first values of each column."""
    columns = list(samples)
    if named := named_columns(file, columns, asked):
        return named
    if len(columns) == 1:
        return columns
    wordy = [name for name in columns if _is_wordy(samples[name])]
    long = [name for name in wordy if _is_long(samples[name])]
    prose = [name for name in long if _is_prose(samples[name])]
    nested = [name for name in columns if folded(name.rpartition(".")[2]) in TEXT_NAMES]
    for candidates in ([name for name in prose if name in nested], prose, long, nested, wordy):
        if len(candidates) == 1:
            return candidates
        if candidates:
            break
    error = column_choice(f"It is not obvious which column of {file} holds the text", columns)
    error.has_words = bool(wordy)
    raise error


def sentence_columns(samples: Mapping[str, Sequence[str]]) -> list[str]:
    """Those that can be a language: words that are mostly there and mostly new, unlike ids, topics and remarks."""
    varied = [name for name, cells in samples.items() if 2 * len(set(cells) - {""}) >= len(cells) and _is_wordy(cells)]
    return [name for name in varied if _is_prose(samples[name]) or not _has_ids(samples[name])]


def _offered(name: str) -> str:
    """As a message lists it: cut short, and with a line break spelt ``\\n``. Typed like that, it is found too."""
    return repr(name[:60])


def column_choice(problem: str, columns: Sequence[str]) -> ColumnError:
    names = [_offered(name) for name in columns[:_MOST_LISTED]]
    if len(columns) > _MOST_LISTED:
        names.append(f"{len(columns) - _MOST_LISTED:,} more")
    if columns:
        choice = Message(f"Choose from {listed(names)} (", Setting("column", ...), ").")
    else:
        choice = Message(
            "It has no column of text: to read its lines as they stand, use ", Setting("format", "text"), "."
        )
    return ColumnError(Message(f"{problem}. ", choice), columns)


def _is_wordy(values: Sequence[str]) -> bool:
    """Mostly letters, unlike numbers, dates, ids and addresses."""
    text = "".join(value[:200] for value in values if not re.fullmatch(r"\w+://\S+|\S+@\S+|[\da-f-]{16,}", value[:300]))
    return 2 * len(re.findall(r"[^\W\d_]|[^\x00-\x7f]", text)) > len(text.replace(" ", ""))


def _is_long(values: Sequence[str]) -> bool:
    sizes = [len(value[:1000].encode(errors="replace")) for value in values if value.strip()]
    return sum(sizes) >= _LONG_BYTES * len(sizes)


def _has_ids(values: Sequence[str]) -> bool:
    return 2 * sum(bool(re.search(r"[\d_/]", value[:200])) for value in values) > len(values)


def _is_prose(values: Sequence[str]) -> bool:
    filled = [value[:200] for value in values if value.strip()]
    return 2 * sum(" " in value or not value.isascii() for value in filled) > len(filled)
