"""How a tokenizer treats digits, indentation and the text of its special tokens.

Uneven numbers and costly indentation are said, but pass: they lose nothing, and follow from the text that it learnt.
"""

import random
from collections.abc import Iterator

from tokenizer_lib.analysis.health.finding import Finding, smallest_failing
from tokenizer_lib.analysis.scores.changes import round_trip
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.entries import entry_text
from tokenizer_lib.wording import counted

_DIGITS = "0123456789"
_EVERY_NUMBER_UP_TO, _SAMPLED_UP_TO, _SAMPLES = 4, 8, 200
_DEEP_INDENT = 8


def digits(tokenizer: Tokenizer) -> Finding:
    """A model learns arithmetic more easily if a digit's place decides where a number is cut, not its value."""
    if lost := next((digit for digit in _DIGITS if digit not in round_trip(tokenizer, digit).split()), None):
        return Finding("fail", f"The digit {lost} does not come back.", lost, round_trip(tokenizer, lost))
    longest = 1
    for numbers in _numbers_by_length():
        splits = tokenizer.split_batch([f"a {number}" for number in numbers])
        groups = [[part for segment in split if (part := segment.text.strip("a "))] for split in splits]
        usual = list(map(len, groups[0]))
        longest = max(longest, *usual)
        if odd := next((group for group in groups if list(map(len, group)) != usual), None):
            cuts = f"{''.join(groups[0])} is {'|'.join(groups[0])} but {''.join(odd)} is {'|'.join(odd)}"
            return Finding(
                "pass", f"Every digit comes back. Numbers of one length are cut in different places: {cuts}."
            )
    rule = "Each digit is a token." if longest == 1 else f"Numbers are cut alike, up to {longest} digits a token."
    return Finding("pass", rule)


def indentation(tokenizer: Tokenizer) -> Finding:
    def flattened(text: str) -> bool:
        return "\n" in text.strip() and round_trip(tokenizer, text).strip() != text.strip()

    indents = [" " * width for width in (1, 2, 4, _DEEP_INDENT)] + ["\t", "\t\t"]
    if failing := [text for indent in indents if flattened(text := f"a\n{indent}a")]:
        example = smallest_failing(failing, flattened)
        finding = "Line ends or indentation do not come back, so it is unfit for code."
        return Finding("warn", finding, example, round_trip(tokenizer, example))

    def cost(width: int) -> int:
        return len(tokenizer.encode(f"a\n{' ' * width}a")) - len(tokenizer.encode("a\na"))

    finding = (
        f"Indentation comes back, and {_DEEP_INDENT} spaces cost {counted(max(cost(_DEEP_INDENT), 0), 'more token')}"
    )
    return Finding("pass", f"{finding}{'' if cost(_DEEP_INDENT) < _DEEP_INDENT - 1 else ', which makes code costly'}.")


def special_token_text(tokenizer: Tokenizer, matched_in_corpus: int) -> Finding:
    """``encode`` follows ``AutoTokenizer`` and matches special tokens, so what counts is that this can be avoided."""
    specials = {token: at for token, at in tokenizer.special_tokens.items() if at != tokenizer.unknown_id}
    if not specials:
        return Finding("pass", "It has no special tokens that a text could spell.")
    rows = tokenizer.encode_batch([f"a{token}b" for token in specials], add_special_tokens=False, special_as_text=True)
    if stuck := [token for (token, at), row in zip(specials.items(), rows, strict=True) if at in row]:
        control_ids = set(specials.values())

        def gives_control_id(text: str) -> bool:
            return not control_ids.isdisjoint(tokenizer.encode(text, add_special_tokens=False, special_as_text=True))

        example = smallest_failing([f"a{token}b" for token in stuck], gives_control_id)
        in_corpus = f" The corpus does so {counted(matched_in_corpus, 'time')}." if matched_in_corpus else ""
        finding = (
            f"Text can produce {counted(len(stuck), 'special token')}, even when those are read as ordinary text, "
            f"because the model holds their text as pieces.{in_corpus}"
        )
        return Finding("warn", finding, example, _tokens(tokenizer, example))
    first = min(specials, key=len)
    finding = f"{first} in a text becomes that special token by default. Read as ordinary text, it does not."
    text = f"one{first}two"
    if tokenizer.decode(tokenizer.encode(text, add_special_tokens=False)) == f"one{first} two":
        finding += " As a special token it comes back with a space after it."
    return Finding("pass", finding)


def _numbers_by_length() -> Iterator[list[str]]:
    draw = random.Random(0)
    for length in range(2, _SAMPLED_UP_TO + 1):
        numbers = range(10 ** (length - 1), 10**length)
        chosen = numbers if length <= _EVERY_NUMBER_UP_TO else [numbers[0], *sorted(draw.sample(numbers, _SAMPLES))]
        yield list(map(str, chosen))


def _tokens(tokenizer: Tokenizer, text: str) -> str:
    ids = tokenizer.encode(text, add_special_tokens=False, special_as_text=True)
    return "|".join(entry_text(tokenizer, token_id) for token_id in ids)
