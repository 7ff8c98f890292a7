"""The Corpus type."""

import hashlib
import io
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from tokenizer_lib.corpus import blocks
from tokenizer_lib.corpus.filters import filtered
from tokenizer_lib.corpus.formats.text import text_blocks, text_unit
from tokenizer_lib.corpus.memory import Blocks, Replay, Strings, encoded
from tokenizer_lib.corpus.options import Origin, ReadOptions
from tokenizer_lib.corpus.reading import LINE_ENDS_NOTE, Reading, Source
from tokenizer_lib.corpus.summary import Summary, skipped_in_words, skipped_notes
from tokenizer_lib.display import reporting
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.options import keywords_from
from tokenizer_lib.progress import Progress, Step, silent

_PREVIEW_DOCUMENTS = 5
_PREVIEW_CHARACTERS = 300


class _Measured(NamedTuple):
    sha256: str
    documents: int
    bytes: int
    first_documents: tuple[str, ...]
    reading: Reading


class Corpus:
    """Documents that can be iterated many times and are never held whole.

    Make one with ``read_corpus``, ``read_dataset``, ``Corpus.from_text`` or ``as_corpus``.
    """

    def __init__(self, source: Source, *, name: str, unit: str = "document", origin: Origin | None = None) -> None:
        self.source = source
        self.name = name
        self.unit = unit
        """What one document is: "line", "paragraph", "file", "cell", or "document" where that varies or is unknown."""
        self.origin = origin or Origin()
        self._measured: _Measured | None = None

    @staticmethod
    def opened(source: Source, *, name: str, origin: Origin) -> "Corpus":
        """Read up to the first documents, so that a wrong column or an empty corpus is refused at once."""
        reading = Reading(skip_bad=origin.options.skip_bad)
        if not next(source.blocks(reading), None):
            skipped = f" Skipped: {skipped_in_words(reading.skipped)}." if reading.skipped else ""
            raise CorpusError(
                " ".join([f"There is no text in {name}.{skipped}", *reading.problems, "Give a corpus that has some."])
            )
        return Corpus(filtered(source, origin.options), name=name, unit=_unit(reading), origin=origin)

    @staticmethod
    @keywords_from(ReadOptions)
    def from_text(pasted: str, **options: Any) -> "Corpus":
        """Pasted text, cut into documents as a text file would be."""
        origin = Origin(options=ReadOptions.of(options))
        (text,) = encoded([pasted.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")])
        return Corpus.opened(_Pasted(text, origin.options), name="the pasted text", origin=origin)

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self.batches())

    def __repr__(self) -> str:
        return f"<Corpus {self.name!r}, one {self.unit} a document>"

    def batches(self, progress: Progress = silent) -> Iterator[list[str]]:
        """The documents, about 1 MB at a time."""
        return map(blocks.texts_in, blocks.of_about(blocks.CHUNK_BYTES, self._pass(progress)))

    def utf8_blocks(self, progress: Progress = silent, *, least_bytes: int = 1_500_000) -> Iterator[bytes]:
        """The documents as UTF-8, each followed by the byte 0xFF, about 2 MB at a time. This is the fast way."""
        return blocks.at_least(least_bytes, self._pass(progress))

    def parts(self, target_bytes: int) -> list["Corpus"]:
        """Corpora that hold the same documents between them, in order, for other processes to read. Some may be empty.

        Plain text and JSON Lines files are cut by byte range; any other file stays whole.
        """
        sources = self.source.parts(max(1, target_bytes))
        return [Corpus(source, name=self.name, unit=self.unit, origin=self.origin) for source in sources]

    def fingerprint(self, progress: Progress | bool = silent) -> dict[str, Any]:
        """The same for the same documents in the same order, whatever held them. Free after any complete pass."""
        with reporting(progress) as report:
            measured = self._measure(report)
        return {"sha256": measured.sha256, "documents": measured.documents, "bytes": measured.bytes}

    def streamed_bytes(self, progress: Progress = silent) -> int:
        """How much text one pass gives. A mix that repeats a source gives more than its fingerprint counts."""
        return self._measure(progress).bytes

    def summary(self, progress: Progress | bool = silent) -> Summary:
        """What was read and what was skipped. Free after any complete pass."""
        with reporting(progress) as report:
            measured = self._measure(report)
        reading = measured.reading
        return Summary(
            name=self.name,
            unit=self.unit,
            documents=measured.documents,
            bytes=measured.bytes,
            files=reading.files,
            formats=tuple(name for name, _ in reading.formats.most_common()),
            encodings=tuple(name for name, _ in reading.encodings.most_common()),
            encoding_guessed=bool(reading.guessed_encodings),
            column=", ".join(reading.text_columns) or None,
            columns=reading.columns,
            skipped=dict(reading.skipped.most_common()),
            line_ends_left_out=reading.lines_without_ends > 0,
            needs_line_ends=reading.needs_line_ends,
            has_vowel_signs=reading.has_vowel_signs,
            notes=self.notes,
            first_documents=measured.first_documents,
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """What was guessed and what was left out, other than blanks. Empty until a pass has been completed."""
        if self._measured is None:
            return ()
        reading = self._measured.reading
        skipped = dict(reading.skipped.most_common())
        line_ends = [LINE_ENDS_NOTE] if reading.needs_line_ends else []
        return (*reading.guesses(), *reading.notes, *skipped_notes(skipped), *reading.problems, *line_ends)

    def _measure(self, progress: Progress) -> _Measured:
        if self._measured is None:
            for _ in self._pass(progress):
                pass
        assert self._measured is not None
        return self._measured

    def _pass(self, progress: Progress) -> Iterator[bytes]:
        reading = Reading(skip_bad=self.origin.options.skip_bad)
        known = self._measured
        digest, documents, size = hashlib.sha256(), 0, 0
        first: list[str] = []
        for block in self.source.blocks(reading):
            size += len(block)
            if known is None:
                digest.update(block)
                reading.sample_marks(block)
                documents += blocks.occurrences(blocks.END, block)
                if wanted := _PREVIEW_DOCUMENTS - len(first):
                    first += map(_shortened, block.split(blocks.END, wanted)[:-1])
            total = reading.total_bytes
            done, total = (reading.done_bytes, total) if total else (size, known and known.bytes + known.documents)
            progress(Step("Reading the corpus", done, total or None, "bytes"))
            yield block
        if known is None:
            self._measured = _Measured(digest.hexdigest(), documents, size - documents, tuple(first), reading)
            self.unit = _unit(reading) if reading.units else self.unit
        elif size != known.bytes + known.documents:
            raise CorpusError(f"{self.name} changed while it was being read. Try again once nothing writes to it.")


def as_corpus(documents: Iterable[str]) -> Corpus:
    """Any iterable of str, each item one document exactly as given. A generator is copied to disk as it is read."""
    if isinstance(documents, Corpus):
        return documents
    if isinstance(whole := getattr(documents, "corpus", None), Corpus):  # conversations give their text
        return whole
    if isinstance(documents, str | bytes | os.PathLike):
        raise CorpusError(
            f"Expected documents, but got one {type(documents).__name__}: {repr(documents)[:60]}. "
            "For a file, pass read_corpus(path); for text, pass [text] or Corpus.from_text(text)."
        )
    if isinstance(documents, Mapping) or hasattr(documents, "columns"):
        raise CorpusError(
            f"Expected documents, but got a {type(documents).__name__}, which would give only its keys. "
            'Pass the texts themselves, such as table["text"].'
        )
    if not isinstance(documents, Iterable) and not hasattr(documents, "__getitem__"):
        raise CorpusError(f"Expected documents, but got {type(documents).__name__}. Pass an iterable of str.")
    # Anything without a length may be a stream in disguise, which would be empty or different the second time.
    repeatable = hasattr(documents, "__len__") and not isinstance(documents, Iterator | io.IOBase)
    source = Strings(documents) if repeatable else Replay(blocks.in_blocks(encoded(documents)))
    if not (len(documents) if repeatable else next(source.blocks(Reading()), None)):  # type: ignore[arg-type]
        raise CorpusError("The corpus has no documents. Pass at least one, and check that no generator was used up.")
    return Corpus(source, name="the given texts")


@dataclass(frozen=True)
class _Pasted:
    text: bytes
    options: ReadOptions

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        reading.formats["text"] += 1
        unit = text_unit(self.text, self.options)
        return text_blocks([self.text], unit, reading, keep_line_ends=self.options.keep_line_ends)

    def parts(self, target_bytes: int) -> list[Source]:
        return Blocks(tuple(self.blocks(Reading()))).parts(target_bytes)


def _unit(reading: Reading) -> str:
    return next(iter(reading.units)) if len(reading.units) == 1 else "document"


def _shortened(document: bytes) -> str:
    text = document[: 4 * _PREVIEW_CHARACTERS + 4].decode(errors="ignore")
    return text if len(text) <= _PREVIEW_CHARACTERS else text[:_PREVIEW_CHARACTERS] + "…"
