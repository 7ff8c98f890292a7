"""The tables of an extension's report."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import pandas as pd

from tokenizer_lib.adapting.extension.building import first_new_id, is_whole_word
from tokenizer_lib.adapting.extension.extending import Extension
from tokenizer_lib.adapting.extension.words import PreTokenizer, count_uses
from tokenizer_lib.corpus import SAMPLES, sample_corpus
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.entries import entry_text
from tokenizer_lib.workflows.scoring_texts import start_of

GENERAL_SAMPLES = ("manual", "multilingual")
_CURVE_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4)
_EXAMPLE_CANDIDATES = 200


def token_table(extension: Extension, extended: Tokenizer) -> pd.DataFrame:
    """A row for each new token, by id, the greatest saving first. Counts are of the text that was learnt from.

    A merge that only leads to a longer token has a count of 0.
    """
    base, first = extension.base, first_new_id(extension.base)
    counts: Counter[int] = Counter()
    tokenize = extended.library.model.tokenize
    for word, count in extension.words.counts.items():
        for token in tokenize(word):
            counts[token.id] += count
    rows = [
        {
            "id": new_id,
            "token": entry_text(extended, new_id),
            "piece": token.piece,
            "old_split": tuple(entry_text(base, part) for part in token.parts),
            "old_ids": token.parts,
            "count": counts[new_id],
            "saving": counts[new_id] * (len(token.parts) - 1),
            "whole_word": is_whole_word(base, token),
        }
        for new_id, token in enumerate(extension.tokens, first)
    ]
    columns = ["id", "token", "piece", "old_split", "old_ids", "count", "saving", "whole_word"]
    table = pd.DataFrame(rows, columns=columns).set_index("id").sort_values("saving", ascending=False, kind="stable")
    return table if extension.words.counts else table.drop(columns=["count", "saving"])


def saving_curve(extension: Extension, texts: list[str], ends: tuple[int, int], progress: Progress) -> pd.DataFrame:
    """The tokens of ``texts`` against the number added. ``ends`` are those with none and with all."""
    total = len(extension.tokens)
    tokens = {0: ends[0], total: ends[1]}
    numbers = sorted({round(total * share) for share in _CURVE_SHARES} - set(tokens))
    for done, number in enumerate(numbers):
        progress(Step("Drawing the curve", done, len(numbers), "points"))
        tokens[number] = len(extension.at(number).encode_corpus(texts).ids)
    curve = pd.DataFrame(sorted(tokens.items()), columns=["added", "tokens"])
    return curve.assign(saving=1 - curve["tokens"] / max(ends[0], 1))


def floor(base: Tokenizer, texts: list[str], pre_tokens: int, tokens: int) -> int:
    """Llama's pre-tokens are whole texts, but new tokens stay within words, so there the words are the floor."""
    cutter = PreTokenizer(base)
    if cutter.cuts_at_spaces:
        return pre_tokens
    words = count_uses(texts, cutter).counts.total()
    return words if pre_tokens < words <= tokens else pre_tokens


def general_effect(base: Tokenizer, extended: Tokenizer, *, learnt_sample: str | None = None) -> pd.DataFrame:
    """What the new tokens do to text that they were not made for, so not to a sample that they were learnt from."""
    rows = []
    for name in (name for name in GENERAL_SAMPLES if name != learnt_sample):
        texts = list(sample_corpus(name))
        pairs = list(zip(_ids(base, texts), _ids(extended, texts), strict=True))
        rows.append(
            {
                "text": SAMPLES[name],
                "documents": len(texts),
                "tokens_before": sum(len(old) for old, _ in pairs),
                "tokens_after": sum(len(new) for _, new in pairs),
                "changed": sum(old != new for old, new in pairs),
                "longer": sum(len(new) > len(old) for old, new in pairs),
            }
        )
    return pd.DataFrame(rows).set_index("text")


def typical_text(base: Tokenizer, extended: Tokenizer, texts: Sequence[str]) -> str:
    """Of the texts that get shorter, the one in the middle: the best would flatter."""
    starts = [start_of(text) for text in texts[:: len(texts) // _EXAMPLE_CANDIDATES + 1]]
    savings = [old - new for old, new in zip(_lengths(base, starts), _lengths(extended, starts), strict=True)]
    shorter = sorted((saving, text) for saving, text in zip(savings, starts, strict=True) if saving > 0)
    return shorter[len(shorter) // 2][1] if shorter else starts[0]


def _ids(tokenizer: Tokenizer, texts: list[str]) -> list[list[int]]:
    found = tokenizer.encode_corpus(texts)
    return [found.ids[first:after].tolist() for first, after in pairwise(found.offsets.tolist())]


def _lengths(tokenizer: Tokenizer, texts: list[str]) -> list[int]:
    return [len(ids) for ids in _ids(tokenizer, texts)]
