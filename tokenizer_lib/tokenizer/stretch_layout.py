"""How a ``superword-unigram`` lies in its file, so that both ``tokenizers`` 0.23 and 1.0 read it.

1.0 takes the ByteLevel pre-tokenizer only before BPE. So the file spells the text in bytes first, with the normalizer
of that name, and then cuts it at the byte spellings of digits and line ends. In memory the cuts come first, as in
every other byte-level tokenizer, and the compiled encoder, the offsets and extension see nothing unusual.
"""

import functools
import re
from collections import defaultdict

from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import models

from tokenizer_lib.internals import Json, from_json, stage_steps
from tokenizer_lib.recipe.pipeline import STRETCHES
from tokenizer_lib.words.byte_alphabet import to_byte_alphabet

# \p{N} in Unicode 16, as tokenizers 0.23 has it. Saved files are recognised by this list, so it never changes.
_NUMBERS = """
30-39 B2-B3 B9 BC-BE 660-669 6F0-6F9 7C0-7C9 966-96F 9E6-9EF 9F4-9F9 A66-A6F AE6-AEF B66-B6F B72-B77 BE6-BF2 C66-C6F
C78-C7E CE6-CEF D58-D5E D66-D78 DE6-DEF E50-E59 ED0-ED9 F20-F33 1040-1049 1090-1099 1369-137C 16EE-16F0 17E0-17E9
17F0-17F9 1810-1819 1946-194F 19D0-19DA 1A80-1A89 1A90-1A99 1B50-1B59 1BB0-1BB9 1C40-1C49 1C50-1C59 2070 2074-2079
2080-2089 2150-2182 2185-2189 2460-249B 24EA-24FF 2776-2793 2CFD 3007 3021-3029 3038-303A 3192-3195 3220-3229
3248-324F 3251-325F 3280-3289 32B1-32BF A620-A629 A6E6-A6EF A830-A835 A8D0-A8D9 A900-A909 A9D0-A9D9 A9F0-A9F9
AA50-AA59 ABF0-ABF9 FF10-FF19 10107-10133 10140-10178 1018A-1018B 102E1-102FB 10320-10323 10341 1034A 103D1-103D5
104A0-104A9 10858-1085F 10879-1087F 108A7-108AF 108FB-108FF 10916-1091B 109BC-109BD 109C0-109CF 109D2-109FF
10A40-10A48 10A7D-10A7E 10A9D-10A9F 10AEB-10AEF 10B58-10B5F 10B78-10B7F 10BA9-10BAF 10CFA-10CFF 10D30-10D39
10D40-10D49 10E60-10E7E 10F1D-10F26 10F51-10F54 10FC5-10FCB 11052-1106F 110F0-110F9 11136-1113F 111D0-111D9
111E1-111F4 112F0-112F9 11450-11459 114D0-114D9 11650-11659 116C0-116C9 116D0-116E3 11730-1173B 118E0-118F2
11950-11959 11BF0-11BF9 11C50-11C6C 11D50-11D59 11DA0-11DA9 11F50-11F59 11FC0-11FD4 12400-1246E 16130-16139
16A60-16A69 16AC0-16AC9 16B50-16B59 16B5B-16B61 16D70-16D79 16E80-16E96 1CCF0-1CCF9 1D2C0-1D2D3 1D2E0-1D2F3
1D360-1D378 1D7CE-1D7FF 1E140-1E149 1E2F0-1E2F9 1E4F0-1E4F9 1E5F1-1E5FA 1E8C7-1E8CF 1E950-1E959 1EC71-1ECAB
1ECAD-1ECAF 1ECB1-1ECB4 1ED01-1ED2D 1ED2F-1ED3D 1F100-1F10C 1FBF0-1FBF9
"""
_NEWER_NUMBERS = "11DE0-11DE9 16FF4-16FF6"  # the Digits step knows Unicode 17
_LINES = "[^čĊ]+[čĊ]*|[čĊ]+"
_TO_BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": False}


def file_stages(library: LibraryTokenizer) -> Json:
    """The normalizer and the pre-tokenizer to save in place of its own. Empty for any other tokenizer."""
    if isinstance(library.model, models.Unigram):
        for in_memory, in_file in _layouts():
            if stage_steps(library.pre_tokenizer) == in_memory:
                return _stages([*stage_steps(library.normalizer), {"type": "ByteLevel"}], in_file)
    return {}


def restore_stages(library: LibraryTokenizer) -> None:
    """Undo ``file_stages``."""
    steps = stage_steps(library.normalizer)
    for in_memory, in_file in _layouts() if steps[-1:] == [{"type": "ByteLevel"}] else ():
        if stage_steps(library.pre_tokenizer) == in_file:
            set_stages(library, _stages(steps[:-1], in_memory))


def set_stages(library: LibraryTokenizer, stages: Json) -> None:
    built = from_json(stages)
    library.normalizer, library.pre_tokenizer = built.normalizer, built.pre_tokenizer


def _stages(normalizers: list[Json], cuts: list[Json]) -> Json:
    normalizer = {"type": "Sequence", "normalizers": normalizers} if normalizers[1:] else next(iter(normalizers), None)
    return {"normalizer": normalizer, "pre_tokenizer": {"type": "Sequence", "pretokenizers": cuts}}


@functools.cache
def _layouts() -> list[tuple[list[Json], list[Json]]]:
    """The cuts in memory and in the file, for digits in threes and for single digits."""
    stretches, lines, digits = _split(STRETCHES), _split(_LINES), {"type": "Digits", "individual_digits": True}
    return [
        ([stretches, _TO_BYTES], [_split(f"(?:{_in_bytes(_NUMBERS)}){{1,3}}"), lines]),
        ([stretches, digits, _TO_BYTES], [_split(_in_bytes(_NUMBERS + _NEWER_NUMBERS)), lines]),
    ]


def _split(pattern: str) -> Json:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def _in_bytes(ranges: str) -> str:
    """A pattern for one of these characters: "30-32 B2-B3" gives "[012]|Â[²³]"."""
    endings: defaultdict[str, str] = defaultdict(str)
    for first, last in re.findall(r"(\w+)-?(\w*)", ranges):
        for code in range(int(first, 16), int(last or first, 16) + 1):
            spelt = to_byte_alphabet(chr(code).encode())
            endings[spelt[:-1]] += spelt[-1]
    return "|".join(f"{start}[{ends}]" for start, ends in endings.items())
