"""Numbers and lists as messages spell them, so that all three doors say the same."""

from collections.abc import Iterable

from tokenizer_lib.errors import Message, Setting

WHITESPACE_MARKS = str.maketrans({" ": "·", "\t": "→", "\n": "↵"})


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """``counted(1200, "line")`` is "1,200 lines"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Iterable[str], last: str = "and") -> str:
    """``listed("abc", "or")`` is "a, b or c"."""
    *others, final = list(items) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def byte_size(size: float) -> str:
    """``byte_size(1_250_000)`` is "1.2 MB"."""
    if size < 1000:
        return counted(int(size), "byte")
    for unit in ("kB", "MB", "GB", "TB"):  # noqa: B007
        size /= 1000
        if size < 999.5:
            break
    return f"{size:.{1 if size < 10 else 0}f}".removesuffix(".0") + f" {unit}"


def percent(share: float) -> str:
    """``percent(0.234)`` is "23%". Rounding never turns some into none, or most into all."""
    if 0 < abs(share) < 0.001:
        return "under 0.1%"
    if 0.999 < share < 1:
        return "over 99.9%"
    decimals = 1 if 0 < abs(share) < 0.0995 or 0.99 < share < 1 else 0
    return f"{share:.{decimals}%}"


def duration(seconds: int) -> str:
    """``duration(7200)`` is "2 hours"."""
    for size, unit in ((3600, "hour"), (60, "minute")):
        if seconds >= size and seconds % size == 0:
            return counted(seconds // size, unit)
    return counted(seconds, "second")


def settings_listed(names: Iterable[str]) -> Message:
    """``listed``, for settings."""
    *others, final = map(Setting, names)
    return Message(Message.joined(", ", others), " and ", final) if others else Message(final)
