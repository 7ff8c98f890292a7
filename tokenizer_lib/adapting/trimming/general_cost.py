"""What a trim costs on general text: in English, and in the corpus's language if there is a sample of it."""

from typing import NamedTuple

from tokenizer_lib.corpus import aligned_sample
from tokenizer_lib.corpus.samples.general import general_text
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.wording import listed, percent

ENGLISH = "English"
_READ_BYTES, _RUN = 100_000, 4
# A language's own sample shares 1.4 times as many runs with it as any other does, or more. Estonian has no such lead.
_LEAST_LEAD, _LEAST_SHARED = 1.25, 0.2


class GeneralCost(NamedTuple):
    language: str
    tokens_before: int
    tokens_after: int
    lost: float
    """The share of the sentences that no longer come back as they did. Their unknown tokens make the count too low."""

    @property
    def extra(self) -> float:
        return self.tokens_after / max(self.tokens_before, 1) - 1

    def __str__(self) -> str:
        if self.lost:
            return f"general {self.language} loses characters in {percent(self.lost)} of its sentences"
        return f"general {self.language} takes {more_tokens(self.extra)}"


def more_tokens(extra: float) -> str:
    return f"{percent(abs(extra))} {'more' if extra > 0 else 'fewer'} tokens" if extra else "as many tokens as before"


def general_cost(base: Tokenizer, trimmed: Tokenizer, language: str) -> GeneralCost:
    texts = general_text() if language == ENGLISH else aligned_sample()[language]
    before, after = (one.encode_batch(texts, add_special_tokens=False) for one in (base, trimmed))
    lost = sum(base.decode(old) != trimmed.decode(new) for old, new in zip(before, after, strict=True))
    return GeneralCost(language, sum(map(len, before)), sum(map(len, after)), lost / len(texts))


def general_costs(base: Tokenizer, trimmed: Tokenizer, language: str | None) -> list[GeneralCost]:
    """The corpus's ``language`` comes first."""
    return [general_cost(base, trimmed, one) for one in dict.fromkeys([language or ENGLISH, ENGLISH])]


def about_general_text(costs: list[GeneralCost]) -> str:
    return f"On model-written sentences, {listed(map(str, costs))}."


def language_of(text: bytes) -> str | None:
    """Of the samples' languages, the one that clearly has most of its runs of letters in the start of ``text``."""
    seen = set(_runs(text[:_READ_BYTES].decode(errors="ignore")))
    runs = {language: _runs(" ".join(sentences)) for language, sentences in aligned_sample().items()}
    shared = [(sum(run in seen for run in own) / len(own), language) for language, own in runs.items()]
    (second, _), (best, language) = sorted(shared)[-2:]
    return language if best >= max(_LEAST_LEAD * second, _LEAST_SHARED) else None


def _runs(text: str) -> list[bytes]:
    """Runs of bytes, so that they are about as telling in Chinese as in French."""
    data = text.lower().encode()
    return [data[start : start + _RUN] for start in range(len(data) - _RUN + 1)]
