"""When a decoded text counts as the same as its original."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from tokenizer_lib.analysis.scores.changes import without_case
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.encoders.backends import SentencePieceBackend
from tokenizer_lib.wording import listed

Fold = Callable[[str], str]

# Spaces may come and go around punctuation, digits and Chinese characters, but words must stay apart and whole.
_WORD_OR_SIGN = re.compile(r"[^\W\d_\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]+|\S")


def _without_accents(text: str) -> str:
    return "".join(part for part in unicodedata.normalize("NFD", text) if unicodedata.category(part) != "Mn")


def _respaced(text: str) -> str:
    return " ".join(_WORD_OR_SIGN.findall(text))


# In the order in which they are applied, since NFKC can bring out capitals and spaces.
FOLDS: dict[str, Fold] = {
    "nothing": str,
    **{form: partial(unicodedata.normalize, form) for form in ("NFC", "NFD", "NFKC", "NFKD")},
    "case": without_case,
    "accents": _without_accents,
    "spacing": _respaced,
}


class Equivalence(NamedTuple):
    name: str
    folds: tuple[Fold, ...]

    def holds(self, original: str, decoded: str) -> bool:
        for fold in self.folds:
            if original == decoded:
                break
            original, decoded = fold(original), fold(decoded)
        return original == decoded


def equivalence(tokenizer: Tokenizer, up_to: str | Iterable[str] | None) -> Equivalence:
    """``up_to`` names some of ``FOLDS``. None allows what the tokenizer declares: its own normalizer, and spacing."""
    if up_to is None:
        # A second pass, because the decoded text has been normalised once already and not every normalizer is stable.
        own = _own_normalizer(tokenizer)
        return Equivalence("its own normalisation and spacing", (own, own, _respaced))
    known = {name.lower(): name for name in FOLDS}
    asked = [word.strip().lower() for word in (up_to.split(",") if isinstance(up_to, str) else up_to)]
    if stranger := [word for word in asked if word not in known]:
        raise WorkbenchError(f"{stranger[0]!r} is not a change that can be allowed. Choose from {listed(FOLDS)}.")
    names = [name for name in FOLDS if name.lower() in asked and name != "nothing"]
    return Equivalence(listed(names), tuple(FOLDS[name] for name in names))


def _own_normalizer(tokenizer: Tokenizer) -> Fold:
    backend, normalizer, mark = tokenizer.backend, tokenizer.library.normalizer, tokenizer.spelling.space_mark
    normalize: Fold = str if normalizer is None else normalizer.normalize_str
    if isinstance(backend, SentencePieceBackend):
        normalize = backend.processor.normalize
    return lambda text: normalize(text).replace(mark, " ") if mark else normalize(text)
