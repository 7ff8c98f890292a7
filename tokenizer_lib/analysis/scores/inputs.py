"""What callers hand in: the tokenizers by name, and the part of a corpus on which they can be judged fairly."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tokenizer_lib.corpus import Corpus, Mix, as_corpus
from tokenizer_lib.corpus.holdout import split_again
from tokenizer_lib.corpus.mixing import sources_of
from tokenizer_lib.corpus.recognition import Record, formats_read_anew, learnt_sources
from tokenizer_lib.errors import TokenizerError, WorkbenchError
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.naming import distinct_names
from tokenizer_lib.tokenizer.provenance import READING_VERSION
from tokenizer_lib.tokenizer.tokenizer import require_tokenizer
from tokenizer_lib.wording import listed

Tokenizers = Mapping[str, Tokenizer] | Iterable[Tokenizer] | Tokenizer


class FairText(NamedTuple):
    corpus: Corpus
    unit: str
    """Such as "line" or "held-out line"."""
    notes: tuple[str, ...]
    reading: Corpus
    """The whole corpus, cut as the scored part is."""


def by_name(tokenizers: Tokenizers) -> dict[str, Tokenizer]:
    """A list goes by each tokenizer's own name, with a number after a name that comes again."""
    if isinstance(tokenizers, Tokenizer | str):
        tokenizers = [tokenizers]
    given = list(tokenizers.values() if isinstance(tokenizers, Mapping) else tokenizers)
    if not given:
        raise TokenizerError("No tokenizer was given. Give at least one.")
    for tokenizer in given:
        require_tokenizer(tokenizer)
    if isinstance(tokenizers, Mapping):
        return {str(name): tokenizer for name, tokenizer in tokenizers.items()}
    return dict(zip(distinct_names([tokenizer.name for tokenizer in given]), given, strict=True))


def check_top(top: int) -> None:
    if top < 1:
        raise WorkbenchError(f"The top {top} rows were asked for. Ask for at least 1.")


def fair_text(tokenizers: Mapping[str, Tokenizer], texts: Iterable[str], *, held_out: bool = True) -> FairText:
    """All of ``texts``, or only their held-out part if they are what a tokenizer trained on.

    That goes for each source of a mix by itself. A score counts each document once, whatever the shares.
    """
    corpus = as_corpus(texts)
    learnt = trained_on(tokenizers, corpus)
    parts, cut, reading = dict(sources_of(corpus)), [], corpus
    fair: dict[str, None] = {}
    flattered: dict[str, None] = {}
    for source, whole in sources_of(corpus).items():
        rules = {name: own[source] for name, own in learnt.items() if source in own}
        rule = next(filter(None, rules.values()), None) if held_out else None
        if rule:
            own, split = split_again(whole, rule)
            parts[source], reading = as_corpus(split.held_out), own if whole is corpus else corpus
            cut.append(source)
        for name in rules:
            (fair if rule and rules[name] == rule else flattered)[name] = None
    notes = []
    if cut:
        what = listed(cut) if isinstance(corpus, Mix) else "this corpus"
        notes.append(f"{listed(fair)} trained on {what}, so only the part that was held out from training is scored.")
    if flattered:
        notes.append(_flattered(flattered))
    notes += older_reading_notes(tokenizers, corpus)
    scored = Mix(parts) if isinstance(corpus, Mix) else parts[corpus.name]
    unit = f"held-out {reading.unit}" if len(cut) == len(parts) else corpus.unit
    return FairText(scored, unit, tuple(notes), reading)


def trained_on(tokenizers: Mapping[str, Tokenizer], corpus: Corpus) -> dict[str, dict[str, Record | None]]:
    """Those that learnt from this corpus or a source of it, with ``learnt_sources``. It is read only if any could."""
    histories = {name: tokenizer.provenance for name, tokenizer in tokenizers.items()}
    learnt = {name: learnt_sources(corpus, history.corpus, history.holdout) for name, history in histories.items()}
    return {name: sources for name, sources in learnt.items() if sources}


def older_reading_notes(tokenizers: Mapping[str, Tokenizer], corpus: Corpus) -> list[str]:
    """A tokenizer may have learnt from these very files, when they were read in a way that gave another fingerprint."""
    older = {
        name: tokenizer
        for name, tokenizer in tokenizers.items()
        if tokenizer.provenance.corpus and tokenizer.provenance.reading_version < READING_VERSION
    }
    known = trained_on(older, corpus)
    doubts = [
        (name, label)
        for name in older
        for source, text in sources_of(corpus).items()
        if source not in known.get(name, ())
        for label in formats_read_anew(text)
    ]
    if not doubts:
        return []
    names, labels = map(dict.fromkeys, zip(*doubts, strict=True))
    return [
        f"The reading of {listed(labels)} files has changed since the training of {listed(names)}, so they cannot be "
        "recognised as training text. If they were, the scores may be optimistic: train again, or use other text."
    ]


def _flattered(names: Iterable[str]) -> str:
    return (
        f"{listed(names)} trained on text that is scored here, which flatters the scores. "
        "Compare on other text before you decide."
    )
