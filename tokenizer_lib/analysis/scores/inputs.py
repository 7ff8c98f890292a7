"""What callers hand in: the tokenizers by name, and the part of a corpus on which they can be judged fairly."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tokenizer_lib.corpus import Corpus, as_corpus, held_out_again
from tokenizer_lib.errors import TokenizerError, WorkbenchError
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.naming import distinct_names
from tokenizer_lib.wording import listed

Tokenizers = Mapping[str, Tokenizer] | Iterable[Tokenizer] | Tokenizer


class FairText(NamedTuple):
    corpus: Corpus
    unit: str
    """Such as "line" or "held-out line"."""
    notes: tuple[str, ...] = ()


def by_name(tokenizers: Tokenizers) -> dict[str, Tokenizer]:
    """A list goes by each tokenizer's own name, with a number after a name that comes again."""
    if isinstance(tokenizers, Tokenizer | str):
        tokenizers = [tokenizers]
    given = list(tokenizers.values() if isinstance(tokenizers, Mapping) else tokenizers)
    if not given:
        raise TokenizerError("No tokenizer was given. Give at least one.")
    for tokenizer in given:
        if not isinstance(tokenizer, Tokenizer):
            raise TokenizerError(
                f"Expected a Tokenizer, but got a {type(tokenizer).__name__}. Open it with load first."
            )
    if isinstance(tokenizers, Mapping):
        return {str(name): tokenizer for name, tokenizer in tokenizers.items()}
    return dict(zip(distinct_names([tokenizer.name for tokenizer in given]), given, strict=True))


def check_top(top: int) -> None:
    if top < 1:
        raise WorkbenchError(f"The top {top} rows were asked for. Ask for at least 1.")


def fair_text(tokenizers: Mapping[str, Tokenizer], texts: Iterable[str], *, held_out: bool = True) -> FairText:
    """All of ``texts``, or only their held-out part if they are what a tokenizer trained on."""
    corpus = as_corpus(texts)
    rules = {name: tokenizers[name].provenance.holdout for name in trained_on(tokenizers, corpus)}
    if not rules:
        return FairText(corpus, corpus.unit)
    rule = next(filter(None, rules.values()), None) if held_out else None
    if rule is None:
        return FairText(corpus, corpus.unit, (_flattered(rules),))
    fair = [name for name in rules if rules[name] == rule]
    notes = [f"{listed(fair)} trained on this corpus, so only the part that was held out from training is scored."]
    if others := [name for name in rules if name not in fair]:
        notes.append(_flattered(others))
    return FairText(as_corpus(held_out_again(corpus, rule)), f"held-out {corpus.unit}", tuple(notes))


def trained_on(tokenizers: Mapping[str, Tokenizer], corpus: Corpus) -> list[str]:
    """The names of those that were made from this very corpus. It is read only if any of them could be."""
    learnt = {name: one.provenance.corpus for name, one in tokenizers.items() if one.provenance.corpus}
    return [name for name, known in learnt.items() if known.get("sha256") == corpus.fingerprint()["sha256"]]


def _flattered(names: Iterable[str]) -> str:
    return (
        f"{listed(names)} trained on text that is scored here, which flatters the scores. "
        "Compare on other text before you decide."
    )
