"""The order in which entries are kept. A trim to any size takes the first ones, so a larger one holds a smaller.

First come those that no trim may take. Then, tier by tier: what the corpus uses, the scripts that were named, the
corpus's scripts, the other scripts' alphabets, and the rest. Within a tier, an entry is worth the uses that new text
should make of it, times the tokens that each use saves.
"""

from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np

from tokenizer_lib.adapting.trimming.building import cut_model
from tokenizer_lib.adapting.trimming.entries import Entries, Mask
from tokenizer_lib.adapting.trimming.likelihood import Floats, chance_of_use
from tokenizer_lib.adapting.trimming.usage import Usage
from tokenizer_lib.internals import from_json
from tokenizer_lib.tokenizer.transformers_config import chat_templates

# These constants were chosen on PubMed sentences, Debian's manuals and a dictionary, and on French, Estonian and
# Russian FLORES. The benchmark reports on other text.
DOUBTED_USES = 0.8
"""A word that the corpus has once says little about new text."""
LIKELY_USES = 2.0
"""What an entry gains if it is just like those that the corpus uses."""
_GROWTH = 0.25
"""What an entry saves depends on the others, so it is measured again whenever they have grown by this share."""
_MEASURED_FOR_EACH_TAKEN = 6
_LEAST_STEP = 50
_LEAST_SCRIPT_SHARE = 0.001
_CHAT_ROLES = "system\nuser\nassistant\ntool\n"
# Text in any script uses these as symbols, as in "µm", "kΩ" and "β-Blocker". Micro and ohm have two forms each.
_GREEK_SYMBOLS = "αβγδεζηθικλμνξπρστυφχψωΔΣΩ\N{MICRO SIGN}\N{OHM SIGN}"
_WORD_START = "\ufdd0"  # no text holds it


class Ranking:
    def __init__(self, entries: Entries, usage: Usage, named: Collection[str], spelt_too: Mask) -> None:
        """Text that uses the entries in ``spelt_too`` must still come back, but has no other say."""
        self.entries, self._usage = entries, usage
        self._of_corpus = _corpus_scripts(entries, usage)
        self.scripts = sorted({*self._of_corpus, *named})
        self._in_templates = _template_entries(entries)
        self.used = entries.with_parents((usage.counts > 0) | self._in_templates)
        self.named = entries.with_parents(entries.written_in(named)) if named else entries.mask(())
        self.in_scripts = entries.with_parents(entries.written_in(self.scripts))
        self.required = entries.with_parents(entries.fixed | self._alphabet(self.used | spelt_too))
        self.kept_for_spelling = self.required & ~entries.with_parents(entries.fixed | self._alphabet(self.used))
        """What only ``spelt_too`` asks for."""
        self._order: list[int] = np.flatnonzero(self.required).tolist()
        self._coming = self._ranked()

    def first(self, number: int) -> list[int]:
        """In the order of their ids. There are fewer if the base has no more that text can reach."""
        self._order += islice(self._coming, max(number - len(self._order), 0))
        return sorted(self._order[:number])

    def _alphabet(self, spelt: Mask) -> Mask:
        """Of a script that only strays into the corpus, the characters that do."""
        entries = self.entries
        characters = set(" " + _GREEK_SYMBOLS).union(*(entries.texts[token_id] for token_id in np.flatnonzero(spelt)))
        letters = np.flatnonzero(entries.alphabet).tolist()
        met = (token_id for token_id in letters if characters >= set(entries.texts[token_id]))
        return entries.alphabet & (self.in_scripts | entries.mask(met))

    def _ranked(self) -> Iterator[int]:
        entries, kept, uses = self.entries, self.required.copy(), self._expected_uses()
        by_worth = self._by_merges if entries.base.model_type == "BPE" else self._by_splits
        for tier in (self.used, self.named, self.in_scripts):
            yield from by_worth(tier, kept, uses)
            kept |= tier
        alphabets = sorted((entries.alphabet & holders for holders in entries.by_script.values()), key=np.sum)
        for alphabet in map(entries.with_parents, alphabets):
            yield from np.flatnonzero(alphabet & ~kept).tolist()
            kept |= alphabet
        yield from by_worth(entries.with_parents(entries.reachable), kept, 1 / entries.ranks)

    def _expected_uses(self) -> Floats:
        entries, usage = self.entries, self._usage
        seen = usage.counts > 0
        # Where the corpus has nothing to say, Zipf's law does.
        chance = 1 / (1 + entries.ranks / max(int(seen.sum()), 1))
        if seen.any():
            ids = np.flatnonzero((entries.written_in(self._of_corpus) | seen) & ~entries.fixed)
            chance[ids] = chance_of_use([entries.texts[token_id] for token_id in ids], entries.ranks[ids], seen[ids])
        uses: Floats = np.maximum(usage.weights - DOUBTED_USES, 0) + LIKELY_USES * chance
        uses[self._in_templates] = uses.max()
        return uses

    def _by_merges(self, tier: Mask, kept: Mask, uses: Floats) -> Iterator[int]:
        """A merge saves one token each time that it is made, also on the way to a longer entry.

        So no entry is worth more than its parents, and the first ones of this order can all be reached.
        """
        entries = self.entries
        made, depth = (uses * tier).tolist(), [0] * entries.size
        for token_id, (left, right) in reversed(entries.parents.items()):
            made[left] += made[token_id]
            made[right] += made[token_id]
        for token_id, (left, right) in entries.parents.items():
            depth[token_id] = 1 + max(depth[left], depth[right])
        ids = np.flatnonzero(tier & ~kept).tolist()
        for token_id in ids:
            if not depth[token_id] and len(entries.pieces[token_id]) == 1:  # it would fall back to its bytes
                made[token_id] *= max(len(entries.texts[token_id].encode()) - 1, 1)
        return iter(sorted(ids, key=lambda token_id: (-made[token_id], depth[token_id])))

    def _by_splits(self, tier: Mask, kept: Mask, uses: Floats) -> Iterator[int]:
        kept = kept.copy()
        while len(waiting := np.flatnonzero(tier & ~kept)):
            step = max(int(kept.sum() * _GROWTH), _LEAST_STEP)
            likeliest = waiting[np.argsort(-uses[waiting], kind="stable")[: _MEASURED_FOR_EACH_TAKEN * step]]
            worth = uses[likeliest] * np.maximum(self._lengths(likeliest.tolist(), kept) - 1, 0.5)
            taken = likeliest[np.argsort(-worth, kind="stable")[:step]]
            kept[taken] = True
            yield from taken.tolist()

    def _lengths(self, ids: list[int], kept: Mask) -> Floats:
        """How many of the ``kept`` entries it takes to spell each of these."""
        entries = self.entries
        new_ids = {old_id: new_id for new_id, old_id in enumerate(np.flatnonzero(kept).tolist())}
        model = cut_model(entries.model_json, new_ids)
        if model["type"] == "Unigram":
            model["unk_id"] = model["unk_id"] or 0  # without one, it would raise on a character that it lacks
        else:
            model["vocab"][_WORD_START] = len(new_ids)
        tokenize, prefix = from_json({"model": model}).model.tokenize, entries.base.spelling.continuation_prefix

        def length(piece: str) -> int:
            if prefix and piece.startswith(prefix):
                return len(tokenize(_WORD_START + piece.removeprefix(prefix))) - 1
            return len(tokenize(piece))

        return np.array([length(entries.pieces[token_id]) for token_id in ids], float)


def _corpus_scripts(entries: Entries, usage: Usage) -> list[str]:
    """Three quoted Chinese characters must not cost an English vocabulary eight thousand entries."""
    enough = _LEAST_SCRIPT_SHARE * usage.letters.total()
    alphabets = {script: int((holders & entries.alphabet).sum()) for script, holders in entries.by_script.items()}
    return [script for script, count in usage.letters.items() if count >= min(enough, alphabets.get(script) or enough)]


def _template_entries(entries: Entries) -> Mask:
    """Those of the chat templates' own words, which the model reads in every conversation."""
    templates = [text.replace("\\n", "\n") for text in chat_templates(entries.base.config).values()]
    rows = entries.base.encode_batch([*templates, _CHAT_ROLES], add_special_tokens=False) if templates else []
    return entries.mask(token_id for row in rows for token_id in row)
