"""Load an export with the library that it is meant for, and compare it with the tokenizer id for id."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from tokenizer_lib.corpus import SAMPLES, Corpus, held_out_again, sample_corpus
from tokenizer_lib.corpus.mixing import sources_of
from tokenizer_lib.corpus.recognition import learnt_sources
from tokenizer_lib.errors import TokenizerError, WorkbenchError
from tokenizer_lib.export.formats import Format
from tokenizer_lib.internals import is_failure
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.model_class import quiet_transformers
from tokenizer_lib.tokenizer.probes import entry_probes, probe_texts, spread
from tokenizer_lib.wording import counted, listed, percent

_MOST_TEXTS, _MOST_CHARACTERS, _LONGEST_TEXT = 20_000, 500_000, 20_000
_MOST_SAMPLE_TEXTS, _LONGEST_SAMPLE_TEXT = 200, 300
_SHOWN_IDS, _SHOWN_CHARACTERS = 6, 80

Encoder = Callable[[list[str]], list[list[int]]]


class CheckTexts(NamedTuple):
    texts: list[str]
    noun: str
    """What one of them is called in a report."""
    given: bool = True


@dataclass(frozen=True)
class Difference:
    text: str
    """A short part of a text that differs."""
    position: int
    expected: list[int]
    found: list[int]
    """A few ids of each side, from the first that differs."""

    def __str__(self) -> str:
        shown = self.text if len(self.text) <= _SHOWN_CHARACTERS else self.text[:_SHOWN_CHARACTERS] + "…"
        return f"{shown!r} gives {self.found} instead of {self.expected}, from token {self.position + 1} on"


@dataclass(frozen=True)
class ReadBack:
    """Probes are awkward on purpose, so only the texts tell how often a disagreement will be met."""

    library: str
    probes: int
    differing_probes: int
    texts: int
    differing_texts: int
    text_noun: str
    example: Difference | None
    changed_settings: tuple[str, ...] = ()
    """Such as a special token or the chat templates, where the library reads back another than the source had."""

    @property
    def agrees(self) -> bool:
        return self.example is None

    @property
    def rate(self) -> float:
        return self.differing_texts / self.texts if self.texts else 0.0

    @property
    def summary(self) -> str:
        texts, probes = counted(self.texts, self.text_noun), counted(self.probes, "edge-case probe")
        changed = f" It differs from the source in {listed(self.changed_settings)}." if self.changed_settings else ""
        if self.agrees:
            return f"Read back by {self.library}: the same ids on {texts} and {probes}.{changed}"
        return (
            f"Read back by {self.library}: other ids on {self.differing_texts:,} of {texts} ({percent(self.rate)}) "
            f"and on {self.differing_probes:,} of {probes}. For example, {self.example}.{changed}"
        )

    def to_dict(self) -> dict[str, Any]:
        return {"agrees": self.agrees, "rate": self.rate, **asdict(self), "summary": self.summary}


class UnfitError(TokenizerError):
    """The export differs from the tokenizer in a way that touches every text."""


def texts_to_check(tokenizer: Tokenizer, given: Iterable[str] | None) -> CheckTexts:
    """Of its own corpus, the part that was held out; of other text, the start; with none, the built-in samples."""
    if isinstance(given, str):
        raise TokenizerError("texts is a list of texts, but one text was given. Put it in a list.")
    history, noun = tokenizer.provenance, "text"
    if isinstance(given, Corpus) and (learnt := learnt_sources(given, history.corpus, history.holdout)):
        sources = sources_of(given)
        held_out = [text for name, rule in learnt.items() if rule for text in held_out_again(sources[name], rule)]
        given, noun = (held_out, "held-out text") if held_out else (given, "training text")
    texts, size = [], 0
    for text in islice(() if given is None else given, _MOST_TEXTS):
        texts.append(text[:_LONGEST_TEXT] if isinstance(text, str) else text)
        if (size := size + len(str(texts[-1]))) >= _MOST_CHARACTERS:
            break
    if texts:
        return CheckTexts(texts, noun)
    return CheckTexts(list(_sample_texts()), "sample text", given=False)


@functools.cache
def _sample_texts() -> tuple[str, ...]:
    paragraphs = ([part for document in sample_corpus(name) for part in document.split("\n\n")] for name in SAMPLES)
    return tuple(text[:_LONGEST_SAMPLE_TEXT] for texts in paragraphs for text in spread(texts, _MOST_SAMPLE_TEXTS))


def read_back(tokenizer: Tokenizer, form: Format, place: Path, checked: CheckTexts) -> ReadBack:
    probes = [*probe_texts(tokenizer), *entry_probes(tokenizer)]
    texts = [*probes, *checked.texts]
    ours = functools.partial(
        tokenizer.encode_batch, add_special_tokens=False, special_as_text=not form.matches_special_tokens
    )
    expected = ours(texts)
    try:
        loaded = _run(form.snippet(tokenizer, place.absolute().as_posix()))
        _check_whole(tokenizer, form, loaded)
        theirs = functools.partial(form.encode, loaded)
        found = theirs(texts)
    except BaseException as error:
        if isinstance(error, WorkbenchError) or not is_failure(error):
            raise
        raise UnfitError(f"{form.library} fails on it ({str(error)[:200]}).") from error
    differing = [row for row, ids in enumerate(expected) if ids != found[row]]
    in_texts = [row for row in differing if row >= len(probes)]
    shortest = min((texts[row] for row in in_texts or differing), key=len, default=None)
    return ReadBack(
        library=form.library,
        probes=len(probes),
        differing_probes=len(differing) - len(in_texts),
        texts=len(checked.texts),
        differing_texts=len(in_texts),
        text_noun=checked.noun,
        example=None if shortest is None else _smallest_difference(shortest, ours, theirs),
        changed_settings=tuple(form.changed_settings(tokenizer, loaded)),
    )


def _run(snippet: str) -> Any:
    """Running the lines that the user is given checks those too. They are ours, with every value a literal."""
    quiet_transformers()
    names: dict[str, Any] = {}
    exec(snippet, names)
    return names["tokenizer"]


def _check_whole(tokenizer: Tokenizer, form: Format, loaded: Any) -> None:
    if (vocabulary := form.vocabulary(loaded)) is not None and vocabulary != (ours := tokenizer.get_vocab()):
        piece = min(piece for piece, _ in vocabulary.items() ^ ours.items())
        raise UnfitError(f"{form.library} reads back another vocabulary, which differs in {piece!r}.")
    for texts in [("a",), ("a", "the")] if form.holds_template else ():
        layout = tokenizer.pair_layout if len(texts) == 2 else tokenizer.layout
        rows = form.encode(loaded, list(texts))
        if form.wrapped(loaded, *texts) != (layout.ids(*rows), layout.type_ids(*rows)):
            raise UnfitError(f"{form.library} puts other special tokens or type ids around a text.")


def _smallest_difference(text: str, ours: Encoder, theirs: Encoder) -> Difference:
    """Cut pieces off both ends for as long as the rest still differs, so that the example shows its cause."""
    step = len(text) // 2
    while step and len(text) > _SHOWN_CHARACTERS // 2:
        shorter = (part for part in (text[:-step], text[step:]) if ours([part]) != theirs([part]))
        if (found_part := next(shorter, None)) is None:
            step //= 2
        else:
            text = found_part
    (expected,), (found,) = ours([text]), theirs([text])
    start = next(place for place, pair in enumerate(zip_longest(expected, found)) if pair[0] != pair[1])
    return Difference(text, start, expected[start : start + _SHOWN_IDS], found[start : start + _SHOWN_IDS])
