"""Load an export with the library that it is meant for, and compare it with the tokenizer id for id."""

import functools
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from tokenizer_lib.analysis.compare.same_ids import Difference, sample_texts, shortest_difference
from tokenizer_lib.corpus import Corpus, held_out_again
from tokenizer_lib.corpus.mixing import sources_of
from tokenizer_lib.corpus.recognition import learnt_sources
from tokenizer_lib.errors import TokenizerError, WorkbenchError
from tokenizer_lib.export.formats import Format
from tokenizer_lib.export.runtimes import Loadable, Reader, Runtime
from tokenizer_lib.internals import is_failure
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.probes import entry_probes, probe_texts
from tokenizer_lib.wording import counted, listed, percent

_MOST_TEXTS, _MOST_CHARACTERS, _LONGEST_TEXT = 20_000, 500_000, 20_000


class CheckTexts(NamedTuple):
    texts: list[str]
    noun: str
    """What one of them is called in a report."""
    given: bool = True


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
    cause: str | None = None
    """Of the other ids, where it shows in what the runtime loaded."""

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


class RefusedError(UnfitError):
    """The runtime does not load it, or fails on a text."""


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
    return CheckTexts(list(sample_texts()), "sample text", given=False)


def read_back(
    tokenizer: Tokenizer, form: Format, place: Path, checked: CheckTexts, runtime: Runtime | None = None
) -> ReadBack:
    """Without a ``runtime``, by the first of the format's own that is within reach."""
    runtime = runtime or next(one for one in form.runtimes if not one.missing())
    loadable = Loadable(tokenizer, place.absolute(), form.snippet(tokenizer, place.absolute().as_posix()))
    try:
        with closing(runtime.open(loadable)) as reader:
            return _compared(tokenizer, form, runtime, reader, checked)
    except BaseException as error:
        if isinstance(error, WorkbenchError) or not is_failure(error):
            raise
        raise RefusedError(f"{runtime.name} fails on it ({str(error)[:200]}).") from error


def _compared(tokenizer: Tokenizer, form: Format, runtime: Runtime, reader: Reader, checked: CheckTexts) -> ReadBack:
    probes = [*probe_texts(tokenizer), *entry_probes(tokenizer)]
    texts = [*probes, *checked.texts]
    ours = functools.partial(
        tokenizer.encode_batch, add_special_tokens=False, special_as_text=not runtime.matches_special_tokens
    )
    expected = ours(texts)
    _check_whole(tokenizer, form, runtime.name, reader)
    found = reader.encode(texts)
    differing = [row for row, ids in enumerate(expected) if ids != found[row]]
    in_texts = [row for row in differing if row >= len(probes)]
    shortest = min((texts[row] for row in in_texts or differing), key=len, default=None)
    return ReadBack(
        library=runtime.name,
        probes=len(probes),
        differing_probes=len(differing) - len(in_texts),
        texts=len(checked.texts),
        differing_texts=len(in_texts),
        text_noun=checked.noun,
        example=None if shortest is None else shortest_difference(shortest, ours, reader.encode),
        changed_settings=tuple(reader.changed_settings()),
        cause=reader.cause() if differing else None,
    )


def _check_whole(tokenizer: Tokenizer, form: Format, name: str, reader: Reader) -> None:
    if (vocabulary := reader.vocabulary()) is not None and vocabulary != (ours := tokenizer.get_vocab()):
        piece = min(piece for piece, _ in vocabulary.items() ^ ours.items())
        raise UnfitError(f"{name} reads back another vocabulary, which differs in {piece!r}.")
    for texts in (["a"], ["a", "the"]) if form.holds_template else ():
        if (wrapped := reader.wrapped(texts)) is not None:
            layout, rows = tokenizer.pair_layout if texts[1:] else tokenizer.layout, reader.encode(texts)
            for part, found, meant in zip(("ids", "type ids"), wrapped, (layout.ids, layout.type_ids), strict=True):
                if found not in (None, meant(*rows)):
                    example = f"{listed(map(repr, texts))} gives the {part} {found} instead of {meant(*rows)}"
                    raise UnfitError(f"{name} puts other special tokens or type ids around a text: {example}.")
