"""The figures of a trim's report."""

from collections.abc import Iterator, Mapping
from itertools import count, pairwise, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tokenizer_lib.adapting.trimming.general_cost import general_cost
from tokenizer_lib.adapting.trimming.trimming import Trimming
from tokenizer_lib.hub.download import already_fetched
from tokenizer_lib.hub.model_files import model_config
from tokenizer_lib.hub.names import HubId
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.settings import DEFAULT_EMBEDDING_WIDTH
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.encoders.corpus_encoder import TokenIds
from tokenizer_lib.workflows.sources import TokenizerSource, TypedTokenizer

ACCEPTABLE_EXTRA = 0.02
"""The suggested size is the smallest that needs at most this share more tokens than the base, on the corpus and
on general text in its language."""
_FLAT_EXTRA = 0.001
_LEAST_SAVING = 0.1  # a trim that drops a smaller share of the entries is not worth new ids
_WIDTH_SETTINGS = ("embedding_size", "word_embed_proj_dim", "hidden_size", "n_embd", "d_model", "dim", "emb_dim")


class EntryCost(NamedTuple):
    """What one entry costs its model."""

    width: int
    tables: int
    """2 if the output layer is not tied to the embeddings."""
    is_guess: bool

    @property
    def parameters(self) -> int:
        return self.width * self.tables


def cost_of_an_entry(base: Tokenizer, source: TokenizerSource, width: int | None) -> EntryCost:
    config = _config_of(base, source)
    inner = config.get("text_config")
    config = {**config, **(inner if isinstance(inner, dict) else {})}
    known = width or next((one for name in _WIDTH_SETTINGS if isinstance(one := config.get(name), int)), None)
    tables = 2 if config.get("tie_word_embeddings") is False else 1
    return EntryCost(known or DEFAULT_EMBEDDING_WIDTH, tables, is_guess=not known)


def _config_of(base: Tokenizer, source: TokenizerSource) -> Mapping[str, Any]:
    """The ``config.json`` that came with the base. The page's sources have a path; only a typed name may be one."""
    typed = Path(source.argument).expanduser() if isinstance(source, TypedTokenizer) else None
    path, history = getattr(source, "path", typed), base.provenance
    folders = [] if path is None else [path.parent if path.is_file() else path]
    for revision in (None, history.hub_commit) if history.hub_repo else ():
        if fetched := already_fetched(HubId(str(history.hub_repo), revision, history.hub_subfolder)):
            folders.append(fetched.folder)
    return next(filter(None, map(model_config, folders)), {})


def same_splits(before: TokenIds, trimmed: Tokenizer, texts: list[str]) -> tuple[int, list[bool]]:
    """The tokens of ``texts`` after the trim, and for each text whether it has the same entries as ``before``."""
    after = trimmed.encode_corpus(texts)
    as_old = np.array(trimmed.provenance.old_ids)[after.ids]
    spans = zip(pairwise(before.offsets.tolist()), pairwise(after.offsets.tolist()), strict=True)
    return len(as_old), [np.array_equal(before.ids[slice(*old)], as_old[slice(*new)]) for old, new in spans]


def size_curve(
    trimming: Trimming,
    trimmed: Tokenizer,
    smallest: int,
    texts: list[str],
    before: TokenIds,
    entry_cost: EntryCost,
    progress: Progress,
) -> pd.DataFrame:
    """A row for each size, from ``smallest`` to the base's. Sizes past where the curve is flat are left out."""
    base, language, points = trimming.base, trimming.usage.language, {}

    def measure(tokenizer: Tokenizer) -> float:
        tokens, same = same_splits(before, tokenizer, texts)
        general = general_cost(base, tokenizer, language).extra if language else 0.0
        points[tokenizer.vocab_size] = (tokens, general, sum(same) / len(same))
        return max(tokens / max(len(before.ids), 1) - 1, general)

    measure(trimmed)
    largest = (1 - _LEAST_SAVING) * base.vocab_size
    sizes = [size for size in takewhile(lambda size: size <= largest, _round_sizes()) if size > smallest]
    for done, size in enumerate(sizes):
        progress(Step("Drawing the curve", done, len(sizes), "points"))
        if size not in points and measure(trimming.at(size)) <= _FLAT_EXTRA:
            break
    points[base.vocab_size] = (len(before.ids), 0.0, 1.0)
    rows = [(size, *point) for size, point in sorted(points.items())]
    curve = pd.DataFrame(rows, columns=["vocab_size", "tokens", "general_extra", "unchanged"])
    if language is None:
        curve["general_extra"] = np.nan
    curve.insert(2, "extra", curve["tokens"] / max(len(before.ids), 1) - 1)
    return curve.assign(parameters_saved=(base.vocab_size - curve["vocab_size"]) * entry_cost.parameters)


def _round_sizes() -> Iterator[int]:
    """500, 750, 1,000, 1,500 and so on."""
    return (step << doublings for doublings in count() for step in (500, 750))


def suggestion(curve: pd.DataFrame, language: str | None) -> tuple[int, int, str]:
    """The smallest size that is cheap on both the corpus and general text, the smallest for the corpus, and advice."""
    cheap = curve[curve["extra"] <= ACCEPTABLE_EXTRA]
    size = int(cheap["vocab_size"][cheap["general_extra"].fillna(0) <= ACCEPTABLE_EXTRA].min())
    texts = f"your text and on general {language}" if language else "your text"
    limit = f"at most {ACCEPTABLE_EXTRA:.0%} more tokens on {texts}"
    if size == curve["vocab_size"].max():
        advice = f"No smaller size is suggested: none that was tried costs {limit}."
    else:
        advice = f"The suggested size is {size:,}: the smallest tried that costs {limit}."
    narrow = int(cheap["vocab_size"].min())
    return size, narrow, f"{advice} For text like yours alone, {narrow:,} would do." if narrow < size else advice
