"""A user's own regular expression, which says where words end. ``tokenizers`` runs it with Oniguruma."""

import functools
import json
import subprocess
import sys

from tokenizer_lib.errors import RecipeError, Setting

LONGEST_PATTERN = 2_000

_RUN = 400
_TRIAL_SECONDS = 20
_GAVE_UP = b"retry-limit"
_TRIAL = """
import json, sys
from tokenizers import Regex, pre_tokenizers
pattern, texts = json.load(sys.stdin)
for text in texts:
    pre_tokenizers.Split(Regex(pattern), "isolated").pre_tokenize_str(text)
"""


def check_pattern(pattern: object) -> None:
    from tokenizers import Regex

    if not isinstance(pattern, str) or not 0 < len(pattern) <= LONGEST_PATTERN:
        raise RecipeError(Setting("pattern"), f" must be a regular expression of 1 to {LONGEST_PATTERN:,} characters.")
    try:
        Regex(pattern)
    except Exception as error:  # the library raises nothing narrower
        cause = str(error).removeprefix("Oniguruma error: ")
        hint = " Write a named group as (?<name>...)." if "(?P" in pattern else ""
        raise RecipeError(
            Setting("pattern"),
            f" is not a regular expression that tokenizers can read: {cause}.{hint or ' Correct it.'}",
        ) from error


@functools.lru_cache(maxsize=8)
def check_pattern_ends(pattern: str) -> None:
    """Try it on long runs that almost match, where a pattern such as ``(a+)+$`` has too many ways to fail.

    The trial has a process of its own, because a search cannot be interrupted, and one that gives up prints a panic.
    """
    named = "".join(sorted(set(pattern)))
    runs = [one * _RUN for one in sorted({*named, *"aA1 é"})] + ["word " * (_RUN // 5), "Ab1" * (_RUN // 3)]
    texts = [f"{run}\0\n{named}\0" for run in runs]
    trial = json.dumps([pattern, texts]).encode()
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-c", _TRIAL], input=trial, capture_output=True, timeout=_TRIAL_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise endless_pattern() from error
    if _GAVE_UP in done.stderr:
        raise endless_pattern()


def gave_up(error: BaseException) -> bool:
    return _GAVE_UP.decode() in str(error)


def endless_pattern() -> RecipeError:
    return RecipeError(
        Setting("pattern"),
        " would search without end on some texts, because it can match the same text in very many ways. "
        "Take out a repeat inside a repeat, as in (a+)+, and choices that overlap, as in (a|aa)+.",
    )
