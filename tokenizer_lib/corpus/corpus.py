"""The Corpus type."""

import hashlib
import io
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from tokenizer_lib.corpus import blocks
from tokenizer_lib.corpus.filters import filtered
from tokenizer_lib.corpus.formats.text import needs_line_ends, parting_separator, text_blocks, text_unit
from tokenizer_lib.corpus.memory import Blocks, Replay, Strings, encoded
from tokenizer_lib.corpus.options import NO_SEPARATOR, Origin, ReadOptions, RunningTextOptions
from tokenizer_lib.corpus.reading import LOOK_AHEAD_BYTES, FileSource, Reading, Source, TextSurvey
from tokenizer_lib.corpus.size_limits import LONGEST_WORD, has_overlong_word
from tokenizer_lib.corpus.summary import Summary, skipped_in_words, skipped_notes
from tokenizer_lib.corpus.vowel_signs import MarkSample
from tokenizer_lib.errors import CorpusError, LimitError
from tokenizer_lib.options import keywords_from
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.wording import byte_size

LINE_ENDS_KEPT = "Line ends were kept, because the text is indented or looks like code."
RUNNING_TEXT = "Each text file was read as running text with its line ends, so EOS stands only where a document ends."

_PREVIEW_DOCUMENTS = 5
_PREVIEW_CHARACTERS = 300


class _Measured(NamedTuple):
    sha256: str
    documents: int
    bytes: int
    block_bytes: int
    first_documents: tuple[str, ...]
    reading: Reading
    marks: MarkSample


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
        self.chosen: tuple[str, ...] = ()
        """What was chosen for the user about its reading."""
        self.other_readings: dict[str, Corpus] = {}
        """The same text files, cut in other ways. See ``as_running_text`` and ``as_plain_lines``."""
        self.held_out_of: Corpus | None = None
        """For a training part, the whole."""
        self._open_unasked: Callable[[], Corpus] | None = None
        self._measured: _Measured | None = None

    @staticmethod
    def opened(source: Source, *, name: str, origin: Origin) -> "Corpus":
        """Settle how text files are cut, and read the first documents, so that a mistake is refused at once."""
        others: dict[str, Corpus] = {}
        files, asked, survey = source, origin.options, _survey(source, origin.options)
        if survey.files and isinstance(source, FileSource):
            separator = asked.separator or parting_separator(survey)
            is_code = separator in (None, NO_SEPARATOR) and needs_line_ends(survey)
            kept = True if asked.keep_line_ends is None and is_code else asked.keep_line_ends
            options = replace(asked, keep_line_ends=kept, separator=separator)
            origin, source = replace(origin, options=options), source.read_as(options)
            others = _other_readings(source, name, origin, asked, survey)
        reading = Reading(skip_bad=asked.skip_bad)
        if not next(source.blocks(reading), None):
            skipped = f" Skipped: {skipped_in_words(reading.skipped)}." if reading.skipped else ""
            raise CorpusError(
                " ".join([f"There is no text in {name}.{skipped}", *reading.problems, "Give a corpus that has some."])
            )
        corpus = Corpus(filtered(source, origin.options), name=name, unit=_unit(reading), origin=origin)
        corpus.other_readings = others
        unasked = replace(asked, unit=None, keep_line_ends=None, separator=None)
        if unasked != asked and reading.units.keys() - {"cell"} and isinstance(files, FileSource):
            corpus._open_unasked = partial(
                Corpus.opened, files.read_as(unasked), name=name, origin=replace(origin, options=unasked)
            )
        corpus.chosen = () if origin.options.keep_line_ends == asked.keep_line_ends else (LINE_ENDS_KEPT,)
        return corpus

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

    def utf8_blocks(
        self, progress: Progress = silent, *, least_bytes: int = 1_500_000, measuring: bool = True
    ) -> Iterator[bytes]:
        """The documents as UTF-8, each followed by the byte 0xFF, about 2 MB at a time. This is the fast way.

        Without ``measuring``, the pass does not work out the fingerprint on the way.
        """
        return blocks.at_least(least_bytes, self._pass(progress, measuring=measuring, threaded=True))

    def parts(self, target_bytes: int) -> list["Corpus"]:
        """Corpora that hold the same documents between them, in order, for other processes to read. Some may be empty.

        Plain text and JSON Lines in UTF-8 are cut by byte range; any other file stays whole.
        """
        sources = self.source.parts(max(1, target_bytes))
        return [Corpus(source, name=self.name, unit=self.unit, origin=self.origin) for source in sources]

    def as_running_text(self) -> "Corpus | None":
        """With each text file as one document. None if it has no text file, or its options say how to cut them."""
        return self.other_readings.get("running")

    def as_plain_lines(self) -> "Corpus | None":
        """With no line ends or separators but those that were asked for. None if that is how it is read."""
        return self.other_readings.get("plain")

    def as_read_unasked(self) -> "Corpus | None":
        """Without the options that say what a document is. None if it has no such option."""
        if self._open_unasked:
            unasked, self._open_unasked = self._open_unasked(), None
            if unasked.as_running_text():  # only text files are cut in a way of their own
                self.other_readings["unasked"] = unasked
        return self.other_readings.get("unasked")

    def usual_readings(self) -> Iterator["Corpus"]:
        """Itself, and then the ways in which a tokenizer that was given no options may have read the same files."""
        yield from filter(None, (self, self.as_plain_lines()))
        if unasked := self.as_read_unasked():
            yield from unasked.usual_readings()

    def has_vowel_signs(self) -> bool:
        """So many that it matters whether words are cut at them. Free after any complete pass."""
        if self._measured and not self.held_out_of:
            return self._measured.marks.are_many
        marks = MarkSample()
        for block in self._pass(silent):
            if not marks.add(block):
                break
        return marks.are_many

    def fingerprint(self, progress: Progress | bool = silent) -> dict[str, Any]:
        """The same for the same documents in the same order, whatever held them. Free after any complete pass."""
        with reporting(progress) as report:
            measured = self._measure(report)
        return {"sha256": measured.sha256, "documents": measured.documents, "bytes": measured.bytes}

    def streamed_bytes(self, progress: Progress = silent) -> int:
        """How much text one pass gives. A mix that repeats a source gives more than its fingerprint counts."""
        return self._measure(progress).bytes

    def block_bytes(self) -> int:
        """The size of one pass's blocks, with their marks."""
        return self._measure(silent).block_bytes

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
            notes=self.notes,
            first_documents=measured.first_documents,
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """What was chosen, guessed or left out, other than blanks. Most of it is known only after a pass."""
        if self._measured is None:
            return self.chosen
        reading = self._measured.reading
        skipped = dict(reading.skipped.most_common())
        return (*self.chosen, *reading.guesses(), *reading.notes, *skipped_notes(skipped), *reading.problems)

    def _measure(self, progress: Progress) -> _Measured:
        if self._measured is None:
            for _ in self._pass(progress):
                pass
        assert self._measured is not None
        return self._measured

    def _pass(self, progress: Progress, *, measuring: bool = True, threaded: bool = False) -> Iterator[bytes]:
        reading = Reading(skip_bad=self.origin.options.skip_bad)
        known = self._measured
        digest, marks, documents, text_bytes, size = hashlib.sha256(), MarkSample(), 0, 0, 0
        first: list[str] = []
        coming, measuring = self.source.blocks(reading), measuring and known is None
        for block in blocks.alongside(digest.update, coming, threaded=threaded) if measuring else coming:
            size += len(block)
            if measuring:
                if has_overlong_word(block):
                    raise LimitError(
                        f"{self.name} runs on without a break between words for over the limit of "
                        f"{byte_size(LONGEST_WORD)}. Cut that stretch into lines, or take it out."
                    )
                if not self.held_out_of:  # the whole has been asked already
                    marks.add(block)
                documents += blocks.count_documents(block)
                text_bytes += blocks.text_bytes(block)
                if wanted := _PREVIEW_DOCUMENTS - len(first):
                    first += map(_shortened, block.split(blocks.END, wanted)[:-1])
            total = reading.total_bytes
            done, total = (reading.done_bytes, total) if total else (size, known and known.block_bytes)
            progress(Step("Reading the corpus", done, total or None, "bytes"))
            yield block
        if measuring:
            self._measured = _Measured(digest.hexdigest(), documents, text_bytes, size, tuple(first), reading, marks)
            self.unit = _unit(reading) if reading.units else self.unit
        elif known and size != known.block_bytes:
            raise changed_while_read(self.name)


def changed_while_read(name: str) -> CorpusError:
    return CorpusError(f"{name} changed while it was being read. Try again once nothing writes to it.")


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
        return text_blocks([self.text], unit, self.options, reading)

    def read_as(self, options: ReadOptions) -> "_Pasted":
        return replace(self, options=options)

    def parts(self, target_bytes: int) -> list[Source]:
        return Blocks(tuple(self.blocks(Reading()))).parts(target_bytes)


def _survey(source: Source, options: ReadOptions) -> TextSurvey:
    """Look at the text files, unless the options say what a document is. Faults are left for the real pass."""
    survey = TextSurvey()
    if isinstance(source, FileSource) and not (options.unit or options.chat):
        reading, size = Reading(skip_bad=True, survey=survey), 0
        for block in source.blocks(reading):
            size += len(block)
            if max(size, reading.done_bytes) > LOOK_AHEAD_BYTES:
                break
    return survey


def _other_readings(
    source: FileSource, name: str, origin: Origin, asked: ReadOptions, survey: TextSurvey
) -> dict[str, Corpus]:
    """Nothing is read until one of them is used."""

    def read_as(options: ReadOptions) -> Corpus:
        return Corpus(
            filtered(source.read_as(options), options), name=name, unit="line", origin=replace(origin, options=options)
        )

    others = {}
    if asked.keep_line_ends is not False:
        others["running"] = read_as(replace(RunningTextOptions(**vars(origin.options)), keep_line_ends=True))
        others["running"].chosen = (RUNNING_TEXT,)
    separator = asked.separator or (survey.separator and NO_SEPARATOR)
    if origin.options != asked or separator != asked.separator:
        others["plain"] = read_as(replace(asked, keep_line_ends=bool(asked.keep_line_ends), separator=separator))
    return others


def _unit(reading: Reading) -> str:
    return next(iter(reading.units)) if len(reading.units) == 1 else "document"


def _shortened(document: bytes) -> str:
    text = blocks.start_of(document, _PREVIEW_CHARACTERS + 1)
    return text if len(text) <= _PREVIEW_CHARACTERS else text[:_PREVIEW_CHARACTERS] + "…"
