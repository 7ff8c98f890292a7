"""Did the ids change? What differs between an old tokenizer and a new one, in their files and on text.

Only behaviour counts. Two formats of one tokenizer spell their stages, merges and scores differently, so such a change
counts only if some text shows it: the given texts, the probes, and every entry of both vocabularies.
"""

import functools
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from itertools import chain, islice, pairwise
from typing import Any

import pandas as pd

from tokenizer_lib.adapting.reserved import reserved_tokens
from tokenizer_lib.analysis.compare import changed_parts
from tokenizer_lib.analysis.compare.changed_parts import ChangedPart, Effect
from tokenizer_lib.analysis.compare.same_ids import Difference, sample_texts, shortest_difference
from tokenizer_lib.display import Displayed, short_repr
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.probes import PROBES, probe_texts, spread
from tokenizer_lib.tokenizer.tokenizer import require_tokenizer
from tokenizer_lib.wording import counted, listed, percent

_BATCH, _NAMED_REASONS = 2_000, 4
_SOME_ENTRIES, _MOST_CONTESTS = 1_000, 200_000


@dataclass(frozen=True)
class Diff(Displayed):
    old: str
    new: str
    status: Effect
    """The new one is the "same", only "adds", or "breaks" a model of the old one."""
    entries: pd.DataFrame
    """Each entry that was added, removed or renumbered, with its ids."""
    changes: pd.DataFrame
    """Each other part that changed, with its old and its new value."""
    texts: int
    differing_texts: int
    text_noun: str
    probes: int
    differing_probes: int
    example: Difference | None
    reasons: tuple[str, ...]
    """For its status."""

    def __repr__(self) -> str:
        return short_repr(self, self.verdict)

    @property
    def same(self) -> bool:
        return self.status == "same"

    @property
    def share(self) -> float:
        """Of the texts, those whose ids differ."""
        return self.differing_texts / self.texts if self.texts else 0.0

    @property
    def verdict(self) -> str:
        named, others = self.reasons[:_NAMED_REASONS], self.reasons[_NAMED_REASONS:]
        reasons = listed([*named, *([counted(len(others), "more change")] if others else [])])
        return {
            "same": f"{self.new} behaves the same as {self.old}.",
            "adds": f"{self.new} only adds to {self.old}: {reasons}. Every old id keeps its meaning.",
            "breaks": f"A model of {self.old} would break with {self.new}: {reasons}.",
        }[self.status]

    @property
    def evidence(self) -> str:
        texts, probes = counted(self.texts, self.text_noun), counted(self.probes, "probe")
        if self.example is None:
            return f"The ids are the same on {texts} and {probes}."
        return (
            f"The ids differ on {self.differing_texts:,} of {texts} ({percent(self.share)}) and on "
            f"{self.differing_probes:,} of {probes}. For example, {self.example}."
        )

    def to_dict(self) -> dict[str, Any]:
        example = self.example and asdict(self.example)
        return {"same": self.same, "verdict": self.verdict, "share": self.share, **vars(self), "example": example}


def diff(
    old: Tokenizer, new: Tokenizer, texts: Iterable[str] | None = None, *, progress: Progress | bool = silent
) -> Diff:
    """What changed from ``old`` to ``new``. Without ``texts``, the built-in samples give the share that differs."""
    require_tokenizer(old)
    require_tokenizer(new)
    if isinstance(texts, str):
        raise TokenizerError("texts is a list of texts, but one text was given. Put it in a list.")
    with reporting(progress) as report:
        report(Step("Comparing the vocabularies"))
        entries = pd.DataFrame(changed_parts.changed_entries(old, new), columns=["change", "entry", "old_id", "new_id"])
        entries = entries.astype({"old_id": "Int64", "new_id": "Int64"})
        renumbered, removed, added = (entries[entries["change"] == how] for how in ("renumbered", "removed", "added"))
        new_ids = frozenset(added["new_id"])
        # No model has learnt a reserved token, so giving it a name takes nothing away.
        renamed = removed["entry"].isin(list(reserved_tokens(old))) & removed["old_id"].isin(new_ids)
        lost = {"renumbered": len(renumbered), "removed": int((~renamed).sum())}
        breaks = [f"{counted(number, 'entry', 'entries')} {how}" for how, number in lost.items() if number]
        changes = [
            *changed_parts.changed_table(old, new),
            *changed_parts.changed_stages(old, new),
            *changed_parts.changed_switches(old, new),
            *_changed_decoder(old, new, try_it=not breaks),
            *changed_parts.changed_conventions(old, new),
        ]
        probes = _probes(old, new, every_entry=entries.empty, contests=not breaks)
        old_names = list(removed.loc[renamed, "entry"])
        on_probes = _Trial(old, new, new_ids, [one for one in probes if not any(name in one for name in old_names)])
        on_texts = _Trial(old, new, new_ids, sample_texts() if texts is None else texts, report)

    unexplained = _first(on_texts.unexplained, on_probes.unexplained)
    if unexplained is not None and not breaks:
        breaks = ["some text gets other ids" + (", with no new entry among them" if new_ids else "")]
    breaks += [f"{change.part} changed" for change in changes if change.effect == "breaks"]
    adds = [counted(len(new_ids), "new entry", "new entries")] if new_ids else []
    adds += [f"a new {change.part}" for change in changes if change.effect == "adds"]
    shown = _first(unexplained, on_texts.shortest, on_probes.shortest)
    return Diff(
        old.name,
        new.name,
        "breaks" if breaks else "adds" if adds else "same",
        entries,
        pd.DataFrame([change[:3] for change in changes], columns=["part", "old", "new"]),
        on_texts.texts,
        on_texts.differing,
        "sample text" if texts is None else "text",
        on_probes.texts,
        on_probes.differing,
        None if shown is None else _example(shown, old, new, frozenset() if unexplained is None else new_ids),
        tuple(breaks or adds),
    )


class _Trial:
    """Encodes texts with both, a batch at a time. A difference is explained if a new entry is among the new ids."""

    def __init__(
        self, old: Tokenizer, new: Tokenizer, added: frozenset[int], texts: Iterable[str], progress: Progress = silent
    ) -> None:
        self.texts = self.differing = 0
        self.shortest: str | None = None
        self.unexplained: str | None = None
        stream = iter(texts)
        while batch := list(islice(stream, _BATCH)):
            rows = zip(batch, _bare_ids(old, batch), _bare_ids(new, batch), strict=True)
            differing = [(text, after) for text, before, after in rows if before != after]
            self.texts, self.differing = self.texts + len(batch), self.differing + len(differing)
            self.shortest = _shortest(self.shortest, (text for text, _ in differing))
            self.unexplained = _shortest(self.unexplained, (text for text, ids in differing if added.isdisjoint(ids)))
            progress(Step("Encoding with both", self.texts, None, "texts"))


def _bare_ids(tokenizer: Tokenizer, texts: list[str]) -> list[list[int]]:
    """A model without an unknown token fails on some texts, which then have no ids."""
    try:
        return tokenizer.encode_batch(texts, add_special_tokens=False)
    except TokenizerError:
        if not all(isinstance(text, str) for text in texts):
            raise
        return [_bare_ids(tokenizer, [text])[0] for text in texts] if texts[1:] else [[]]


def _first(*texts: str | None) -> str | None:
    return next((text for text in texts if text is not None), None)


def _shortest(so_far: str | None, texts: Iterable[str]) -> str | None:
    return min(chain(() if so_far is None else [so_far], texts), key=len, default=None)


def _example(text: str, old: Tokenizer, new: Tokenizer, excused: frozenset[int]) -> Difference:
    """While the text shrinks, a part that has an ``excused`` id counts as the same."""

    def after(texts: list[str]) -> list[list[int]]:
        rows = zip(_bare_ids(old, texts), _bare_ids(new, texts), strict=True)
        return [ids if excused.isdisjoint(ids) else before for before, ids in rows]

    return shortest_difference(text, functools.partial(_bare_ids, old), after)


def _probes(old: Tokenizer, new: Tokenizer, *, every_entry: bool, contests: bool) -> list[str]:
    """The edge cases, and entries alone and run into the next, where merges and scores compete."""
    texts = [*probe_texts(old), *probe_texts(new)]
    for tokenizer in (old,) if every_entry else (old, new):
        ids = range(tokenizer.highest_id + 1)
        chosen = filter(tokenizer.library.id_to_token, ids if every_entry else spread(ids, _SOME_ENTRIES))
        words = [tokenizer.token_bytes(token_id).decode(errors="ignore") for token_id in chosen]
        texts += [*words, *(first + second.lstrip() for first, second in pairwise(words))]
    texts += [f"a {token.content} b{token.content}c" for one in (old, new) for token in one.added_tokens.values()]
    texts += [*changed_parts.spelt_out_texts(old), *changed_parts.spelt_out_texts(new)]
    texts += islice(changed_parts.contested_texts(old, new), _MOST_CONTESTS if contests else 0)
    return list(dict.fromkeys(texts))


def _changed_decoder(old: Tokenizer, new: Tokenizer, *, try_it: bool) -> list[ChangedPart]:
    """It is tried only if every old id is still there."""
    changes = changed_parts.changed_stage(old, new, "decoder")
    rows = _bare_ids(old, list(PROBES.values())) if changes and try_it else []
    return changes if old.decode_batch(rows) == new.decode_batch(rows) else [changes[0]._replace(effect="breaks")]
