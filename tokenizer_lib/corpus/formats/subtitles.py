"""SubRip and WebVTT. ``pysubs2`` takes times such as 00:00:09:000 for text, and leaves WebVTT's own tags in."""

import html
import re
from collections.abc import Iterable, Iterator
from html.entities import html5
from typing import NamedTuple

from tokenizer_lib.corpus.formats.cells import FileContext, Row
from tokenizer_lib.corpus.formats.marked_text import AS_PLAIN_TEXT
from tokenizer_lib.corpus.formats.text import text_lines
from tokenizer_lib.corpus.reading import Reading, UnreadableError
from tokenizer_lib.corpus.size_limits import LONGEST_RECORD, check_size

_TIME = r"(?:(\d{1,4}):)?(\d{1,4}):(\d\d?)(?:[,.:] ?(\d{1,6}))?"
_TIMES = re.compile(rf"\s*-?{_TIME}\s*[-–—][-–— ]*>\s*-?{_TIME}")
_STYLES = re.compile(r"</?(?:[bius]|font|span|[cv]|lang|ruby)(?:[ .][^<>]*)?>|<\d[\d:.]*>|\{\\[^{}]*\}", re.IGNORECASE)
_GUIDE = re.compile(r"<rt>[^<]*(?:</rt>)?")
_ENTITY = re.compile(r"&(#\d{1,7}|#[xX][\da-fA-F]{1,6}|\w+);")
_NOT_SPOKEN = re.compile(r"(NOTE|STYLE|REGION)(\s|$)")
_INSTANT_SECONDS = 0.05


class _Cue(NamedTuple):
    line: int
    start: float
    end: float
    lines: list[str]


def is_subtitles_start(head: bytes) -> bool:
    return re.match(rb"WEBVTT\b|\s*\d+ *\n\d+:\d+:\d+,\d+ --> ", head) is not None


def subtitle_rows(chunks: Iterable[bytes], context: FileContext) -> Iterator[Row]:
    """What each cue says, without its number, its times and its styles."""
    last = None
    for cue in _cues(chunks, context.reading):
        repeated = _rolled_over(last, cue) if last else 0
        context.reading.skip("repeated caption line", repeated)
        if not repeated or cue.lines[repeated:]:
            yield cue.line, ("\n".join(cue.lines[repeated:]).strip(),)
        last = cue
    if last is None:
        raise UnreadableError(f"{context.name} has no subtitles with times", AS_PLAIN_TEXT)


def _rolled_over(last: _Cue, cue: _Cue) -> int:
    """How many lines stay on screen from the last cue. Automatic captions show each line two or three times.

    A cue that only says the same again is speech, unless it lasts an instant.
    """
    if cue.start > last.end + _INSTANT_SECONDS / 2:
        return 0
    most = min(len(last.lines), len(cue.lines) - (cue.end - cue.start > _INSTANT_SECONDS), 4)
    return next((count for count in range(most, 0, -1) if cue.lines[:count] == last.lines[-count:]), 0)


def _cues(chunks: Iterable[bytes], reading: Reading) -> Iterator[_Cue]:
    cue, is_webvtt, size = None, False, 0
    lines: list[str] = []
    for number, line in enumerate(text_lines(chunks), 1):
        if times := _TIMES.match(line):
            # A number stands above the times. In WebVTT any name may, after a blank line.
            if lines and (lines[-1].strip().isdecimal() or (is_webvtt and lines[-2:-1] == [""])):
                lines.pop()
            if cue:
                yield cue._replace(lines=_spoken(lines, is_webvtt, reading))
            elif not is_webvtt:
                reading.skip("line above the first cue", sum(1 for line in lines if line.strip()))
            cue, lines, size = _Cue(number, _seconds(*times.groups()[:4]), _seconds(*times.groups()[4:]), []), [], 0
        else:
            is_webvtt |= cue is None and line.startswith("WEBVTT")
            lines.append(line)
            check_size(size := size + len(line) + 8, LONGEST_RECORD, "a cue")
    if cue:
        yield cue._replace(lines=_spoken(lines, is_webvtt, reading))


def _spoken(lines: list[str], is_webvtt: bool, reading: Reading) -> list[str]:
    first, *later = re.split(r"\n\n+", "\n".join(["", *lines]))
    spoken = [block for block in later if not (is_webvtt and _NOT_SPOKEN.match(block))]
    reading.skip("comment", len(later) - len(spoken))
    text, guides = _GUIDE.subn("", "\n".join([first, *spoken]))
    reading.skip("pronunciation guide", guides)
    text = _ENTITY.sub(_character, _STYLES.sub("", text))
    return [line.rstrip() for line in text.split("\n") if line.strip()]


def _character(entity: re.Match[str]) -> str:
    """``html.unescape`` alone would make "law®ulation" of "law&regulation"."""
    return html.unescape(entity[0]) if entity[1][0] == "#" else html5.get(entity[0][1:], entity[0])


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}")
