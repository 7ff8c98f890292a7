"""The vocabulary that suits a model, by two fits of Tao et al., "Scaling Laws with Vocabulary" (2024).

Each gives the entries times the width that make the best use of a budget of compute, from the parameters outside the
embeddings. ``--help`` imports this module, so it loads no heavy library.
"""

import math
import re
from dataclasses import dataclass
from numbers import Integral, Real

from tokenizer_lib.display import short_repr
from tokenizer_lib.errors import Setting, WorkbenchError
from tokenizer_lib.settings import DEFAULT_EMBEDDING_WIDTH

_FITTED_PARAMETERS = (33e6, 3e9)
_FITTED_ENTRIES = (4_000, 96_000)
_POSSIBLE_PARAMETERS = (1e5, 1e14)
"""Fewer is most likely a number without its letter, such as 7 for 7B."""
_USUAL_WIDTHS = {
    1e6: 128, 5e6: 256, 33e6: 512, 85e6: 768, 300e6: 1024, 630e6: 1536, 1.1e9: 2048, 3e9: 3200,
    7e9: 4096, 13e9: 5120, 30e9: 6656, 70e9: 8192, 175e9: 12288, 400e9: 16384,
}  # fmt: skip
"""Of typical models, by their parameters."""
_LETTERS = {"T": 10**12, "B": 10**9, "M": 10**6, "K": 10**3, "": 1}
_WORDS = {"TRILLION": "T", "BILLION": "B", "MILLION": "M", "THOUSAND": "K"}
_TYPED = re.compile(rf"((?:\d{{1,3}}(?:[,_]\d{{3}})+|\d*\.?\d+)(?:E\+?\d+)?) *({'|'.join([*_WORDS, *_LETTERS])})")


@dataclass(frozen=True)
class SizeForModel:
    entries: int
    """By the first fit. Sizes have three significant figures, which is more than the fits can claim."""
    low: int
    high: int
    """The range of the two fits. It is no confidence interval."""
    parameters: int
    width: int
    notes: tuple[str, ...]
    """Says so if the question lies outside what was fitted."""

    def __repr__(self) -> str:
        return short_repr(self, " ".join([self.sentence, *self.notes]))

    @property
    def model(self) -> str:
        """Such as "a 1B model"."""
        size = spell_parameters(self.parameters, figures=3)
        article = "an" if re.match(r"8|1[18](?!\d)", size) else "a"
        return f"{article} {size} model"

    @property
    def sentence(self) -> str:
        entries = f"{self.low:,} to {self.high:,}" if self.low < self.high else f"{self.entries:,}"
        return f"For {self.model} of width {self.width:,}, the two fits of Tao et al. (2024) give {entries} entries."


def size_for_model(parameters: float | str, width: int | None = None) -> SizeForModel:
    """The vocabulary size for a model with so many ``parameters`` outside its embeddings, such as 1e9 or "1B".

    ``width`` is the length of one embedding. By default it is the usual one for such a model.
    """
    count = parse_parameters(parameters)
    if width is None:
        width = _USUAL_WIDTHS[min(_USUAL_WIDTHS, key=lambda typical: abs(math.log(typical / count)))]
    check_width(width)
    compute = (count / 0.08335) ** 2
    tables = 3_145_728 * (count / 33e6) ** 0.8354, 0.2041 * compute**0.4164
    first, second = (max(1, round(float(f"{table / width:.3g}"))) for table in tables)
    return SizeForModel(first, min(first, second), max(first, second), count, int(width), _outside(count, first))


def parse_parameters(given: float | str) -> int:
    """From a number, or from text such as "350M", "1.5 billion" or "1e9"."""
    count = float(given) if isinstance(given, Real) else math.nan
    if isinstance(given, str) and (typed := _TYPED.fullmatch(given.strip().upper())):
        count = float(re.sub("[,_]", "", typed[1])) * _LETTERS[_WORDS.get(typed[2], typed[2])]
    if not _POSSIBLE_PARAMETERS[0] <= count <= _POSSIBLE_PARAMETERS[1]:
        least, most = map(spell_parameters, _POSSIBLE_PARAMETERS)
        raise WorkbenchError(
            Setting("model_parameters"), f" is {given!r}. Give a number from {least} to {most}, such as 350M or 7B."
        )
    return round(count)


def spell_parameters(count: float, figures: int = 15) -> str:
    """1,500,000,000 is "1.5B". By default no digit is lost."""
    count = float(f"{count:.{figures}g}")
    letter = next(letter for letter, size in _LETTERS.items() if count >= size)
    return f"{count / _LETTERS[letter]:.15g}{letter}"


def check_width(width: int) -> None:
    if not isinstance(width, Integral) or width < 1:
        raise WorkbenchError(
            f"The width is {width!r}. Give the length of one embedding, such as {DEFAULT_EMBEDDING_WIDTH}."
        )


def _outside(parameters: int, entries: int) -> tuple[str, ...]:
    fitted = []
    if not _FITTED_PARAMETERS[0] <= parameters <= _FITTED_PARAMETERS[1]:
        fitted.append("models of {} to {} parameters".format(*map(spell_parameters, _FITTED_PARAMETERS)))
    if not _FITTED_ENTRIES[0] <= entries <= _FITTED_ENTRIES[1]:
        fitted.append("vocabularies of {:,} to {:,} entries".format(*_FITTED_ENTRIES))
    return (f"That lies outside what was fitted: {', and '.join(fitted)}.",) if fitted else ()
