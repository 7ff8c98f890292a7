"""Turn a file's bytes into UTF-8 with "\\n" for line ends and no byte-order marks.

The encoding is settled at the first byte beyond ASCII, however late that comes, and then holds for the whole file.
"""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator

from tokenizer_lib.corpus.blocks import BAD, BAD_CHARACTER, CHUNK_BYTES, holds, occurrences
from tokenizer_lib.corpus.reading import Reading
from tokenizer_lib.corpus.streams.file_types import refuse_binary
from tokenizer_lib.corpus.streams.stream import Stream
from tokenizer_lib.errors import Message, Setting

READ_BYTES = 1 << 18

_CHECK_BYTES = 1 << 14
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# Files that go by the first name are nearly always in the second encoding, which contains it.
_WIDER = {"shift_jis": "cp932", "gb2312": "gb18030", "gbk": "gb18030", "euc_kr": "cp949", "big5": "cp950"}
_LABELS = {"cp932": "Shift-JIS", "gb18030": "GBK", "cp949": "EUC-KR", "cp950": "Big5", "mac-roman": "Mac Roman"}
_MARKS_AT_LINE_START = re.compile(rb"\xef(?<=\n\xef)\xbb\xbf(?:\xef\xbb\xbf)*")  # a literal first is quick to find
# Those of the modern web, with Russian DOS and the Mac's Excel. Each further one spoils guesses at short Western text.
_GUESSABLE = (
    *(
        "ascii",
        "utf-8",
        "mac-roman",
        "cp866",
        "cp874",
        "koi8-r",
        "koi8-u",
        *(f"cp{page}" for page in range(1250, 1259)),
    ),
    *("big5hkscs", "cp932", "cp949", "euc_jis_2004", "gb18030", "iso2022_jp_2"),
)
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_ISO_2022 = b"\x1b$"
_NOT_PLAIN = re.compile(rb"[\x80-\xff]|" + re.escape(_ISO_2022))
# More lines guess no better, and would let one stray byte turn a whole UTF-8 file into Windows-1252.
_SAMPLE_LINES, _SAMPLE_BYTES, _LEAD_BYTES = 5, 4096, 200
_DECLARED = re.compile(rb"""<(?:\?xml[^<>]*encoding|meta[^<>]*charset)\s*=\s*["']?([\w-]{1,30})""", re.IGNORECASE)
_MARK_BAD = "tokenizer-workbench-mark"
_GIVE_ENCODING = Message("Repair it or give the file's encoding (", Setting("encoding", ...), ")")

codecs.register_error(_MARK_BAD, lambda error: (BAD_CHARACTER, error.end))


def guess_encoding(data: bytes) -> str | None:
    """From the first lines that are not plain ASCII text. None if no encoding fits them."""
    lines: list[bytes] = []
    end = 0
    while len(lines) < _SAMPLE_LINES and (found := _NOT_PLAIN.search(data, end)):
        start = max(data.rfind(b"\n", end, found.start()) + 1, found.start() - _LEAD_BYTES, end)
        end = data.find(b"\n", found.start()) + 1 or len(data)
        lines.append(data[start:end])
    sample = b"".join(lines)[:_SAMPLE_BYTES]
    if _ISO_2022 not in sample and _sound_utf8_bytes(sample, last=len(sample) < _SAMPLE_BYTES) is not None:
        return "utf-8"

    import chardet  # late, because it takes 25 MB that UTF-8 does not need

    name = chardet.detect(sample, include_encodings=_GUESSABLE, prefer_superset=True)["encoding"]
    return name and codecs.lookup(name).name


def _declared_encoding(head: bytes) -> str | None:
    """The one that HTML or XML names. As in a browser, Latin-1 means Windows-1252."""
    found = _DECLARED.search(head) if head.lstrip().startswith(b"<") else None
    try:
        name = codecs.lookup(found[1].decode()).name if found else "utf-8"
        # The name was found as ASCII, which rules out UTF-16 and the codecs that are not for text.
        if name == "utf-8" or b"<a".decode(name, "replace") != "<a":
            return None
    except (LookupError, UnicodeError):
        return None
    return "cp1252" if name in ("ascii", "iso8859-1") else _WIDER.get(name, name)


def _wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32 without a mark, known by the zero bytes beside its spaces and line ends.

    chardet takes Hindi and Thai for the other byte order, and a short UTF-8 text with one NUL for UTF-16.
    """
    if 0 not in head:
        return None
    breaks = {codec: len(re.findall("[ \r\n]", head.decode(codec, "replace"))) for codec in _WIDE}
    # UTF-32 shows as many breaks when it is read as UTF-16, so it comes first and wins the tie.
    best = max(breaks, key=breaks.__getitem__)
    return best if 4 * breaks[best] > len(re.findall(b"[ \r\n]", head)) else None


class Decoder:
    """``chunks()`` end between characters. Under ``skip_bad``, bytes that cannot be decoded become ``BAD``."""

    def __init__(
        self, stream: Stream, encoding: str | None, reading: Reading, lines_before: Callable[[], int] = lambda: 0
    ) -> None:
        self.stream = stream
        self.reading = reading
        self.lines_before = lines_before
        """For a stream that starts inside its file. Only a message needs it, so it is counted only then."""
        self.codec: str | None = None
        self._given = encoding
        self._declared: str | None = None
        self._lines = 0
        self._decoder: codecs.IncrementalDecoder = codecs.getincrementaldecoder("utf-8")(_MARK_BAD)

    def place(self, line: int) -> str:
        return f"{self.stream.name}, line {self.lines_before() + line:,}"

    def chunks(self, *, lone_cr_ends_line: bool = True) -> Iterator[bytes]:
        self._start()
        waiting, line_start, last = b"", True, False
        while not last:
            raw = self.stream.read(READ_BYTES)
            last = len(raw) < READ_BYTES
            chunk, waiting = waiting + self._as_utf8(raw, last), b""
            if last:
                chunk = chunk.removesuffix(b"\x1a")  # the end-of-file mark of DOS
            elif chunk.endswith(b"\r"):
                chunk, waiting = chunk[:-1], b"\r"
            if b"\r" in chunk:
                chunk = chunk.replace(b"\r\n", b"\n")
                chunk = chunk.replace(b"\r", b"\n") if lone_cr_ends_line else chunk
            if holds(codecs.BOM_UTF8, chunk):  # files joined with `cat` have marks inside too
                before = b"\n" if line_start else b""
                chunk = _MARKS_AT_LINE_START.sub(b"", before + chunk).removeprefix(before)
            if BAD in chunk:
                self._report_bad_bytes(chunk)
            self._lines += occurrences(b"\n", chunk)
            if chunk:
                line_start = chunk.endswith(b"\n")
                yield chunk
        if self.codec is None:
            self._settle("utf-8")

    def _start(self) -> None:
        head = self.stream.peek()
        self._declared = _declared_encoding(head)
        given = self._given and codecs.lookup(self._given).name
        if marked := next((codec for mark, codec in _MARKS.items() if head.startswith(mark)), None):
            self._settle(marked)
        elif given in ("utf-16", "utf-32"):
            self._settle(given + ("-be" if _wide_encoding(head) == given + "-be" else "-le"))
        elif given:
            self._settle(_WIDER.get(given, given.removesuffix("-sig")))
        elif wide := _wide_encoding(head):
            refuse_binary(self.stream.name, head.decode(wide, "replace").encode())
            self._settle_on_guess(wide)
        else:
            refuse_binary(self.stream.name, head, is_utf8=_sound_utf8_bytes(head, last=False) is not None)
            if _NOT_PLAIN.search(head):
                self._settle_on_guess(guess_encoding(self.stream.peek(CHUNK_BYTES)))

    def _settle(self, codec: str) -> None:
        self.codec = codecs.lookup(codec).name
        self._decoder = codecs.getincrementaldecoder(codec)(_MARK_BAD)
        self.reading.encodings[_label(self.codec)] += 1

    def _settle_on_guess(self, guess: str | None) -> None:
        # A page that was saved again as UTF-8 often still names its old encoding.
        if self._declared and guess not in ("utf-8", "utf-8-sig"):
            self._settle(self._declared)
        elif guess is None or guess in ("ascii", "utf-8", "utf-8-sig"):
            self._settle("utf-8")
        else:
            self._settle(_WIDER.get(guess, guess))
            self.reading.guessed_encodings.setdefault(_label(str(self.codec)), self.stream.name)

    def _as_utf8(self, raw: bytes, last: bool) -> bytes:
        unfinished = self._decoder.getstate()[0]
        if self.codec in (None, "utf-8") and not unfinished and raw.isascii():
            return raw
        if self.codec is None:
            self._settle_on_guess(guess_encoding(raw + self.stream.peek(CHUNK_BYTES)))
        data = unfinished + raw
        if self.codec == "utf-8" and self.reading.survey and self._lines:  # it only counts lines from here on
            self._decoder.reset()
            return data
        if self.codec == "utf-8" and (sound := _sound_utf8_bytes(data, last)) is not None:
            self._decoder.setstate((data[sound:], 0))
            return data[:sound]
        return BAD.join(piece.encode() for piece in self._decoder.decode(raw, last).split(BAD_CHARACTER))

    def _report_bad_bytes(self, chunk: bytes) -> None:
        first = chunk.index(BAD)
        before = chunk[max(chunk.rfind(b"\n", 0, first) + 1, first - 30) : first].decode(errors="ignore")
        where = self.place(self._lines + chunk.count(b"\n", 0, first) + 1)
        problem = f"{where} has a byte that is not {_label(self.codec or 'utf-8')}"
        self.reading.bad(None, problem + (f", after {before!r}" if before else ", at its start"), _GIVE_ENCODING)


def decoded(chunks: Iterable[bytes], name: str, encoding: str | None, reading: Reading) -> Iterator[bytes]:
    """For text that lies inside a document, such as a book's chapter."""
    pieces = filter(None, chunks)
    return Decoder(Stream(name, lambda size: next(pieces, b"")), encoding, reading).chunks()


def _sound_utf8_bytes(data: bytes, last: bool) -> int | None:
    """Where the last whole character ends, or None if a byte is bad.

    Decoded text is up to four times as large. Made and dropped a whole chunk at a time, it would fragment the heap.
    """
    checked = 0
    try:
        while used := codecs.utf_8_decode(memoryview(data)[checked : checked + _CHECK_BYTES])[1]:
            checked += used
    except UnicodeDecodeError:
        return None
    return None if last and checked < len(data) else checked


def _label(codec: str) -> str:
    """The name that people know an encoding by. Each is accepted as the ``encoding`` option too."""
    if re.fullmatch(r"cp125\d", codec):
        return "Windows-" + codec[2:]
    return _LABELS.get(codec) or codec.upper().replace("_", "-").replace("-LE", "LE").replace("-BE", "BE")
