"""From a base, a corpus and a size to the trimmed tokenizer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from tokenizer_lib.adapting.checks import check_is_tokenizer
from tokenizer_lib.adapting.lineage import base_record, left_behind_notes
from tokenizer_lib.adapting.trimming.building import build
from tokenizer_lib.adapting.trimming.entries import Entries
from tokenizer_lib.adapting.trimming.general_cost import GeneralCost, about_general_text, general_costs
from tokenizer_lib.adapting.trimming.ranking import Ranking
from tokenizer_lib.adapting.trimming.request import TrimOptions
from tokenizer_lib.adapting.trimming.usage import Usage, count_usage
from tokenizer_lib.corpus import Corpus, as_corpus
from tokenizer_lib.errors import CorpusError, Message, RecipeError, Setting, TokenizerError
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.tokenizer import Provenance, Tokenizer
from tokenizer_lib.wording import counted, listed, percent

_MOST_UNSEEN_SHARE = 0.03
_LEAST_TOKENS = 10_000


class ScriptFate(NamedTuple):
    script: str
    entries_before: int
    entries_after: int
    fate: Literal["kept", "costs more tokens", "lost"]


@dataclass(frozen=True)
class Trimming:
    """The base's entries in the order in which they are kept. Any size from ``smallest`` up makes a tokenizer."""

    base: Tokenizer
    ranking: Ranking
    usage: Usage
    options: TrimOptions

    @property
    def smallest(self) -> int:
        return int(self.ranking.required.sum())

    @property
    def size(self) -> int:
        """The one that was asked for."""
        ranking = self.ranking
        return self.options.vocab_size or int((ranking.required | ranking.used | ranking.named).sum())

    def without_held_out(self) -> "Trimming":
        """The twin to score. It lacks the characters that only the held-out text has, as it will those of new text."""
        entries = self.ranking.entries
        if not self.ranking.kept_for_spelling.any():
            return self
        return replace(self, ranking=Ranking(entries, self.usage, self.options.scripts, entries.mask(())))

    def at(self, size: int, **history: Any) -> Tokenizer:
        """``history`` goes into its provenance."""
        base, old_ids = self.base, self.ranking.first(size)
        provenance = Provenance(
            base=base_record(base, with_parts=True),
            old_ids=tuple(old_ids),
            model_type=base.provenance.model_type,
            from_few_lines=base.provenance.from_few_lines,
            notes=self._notes(old_ids, size),
            **history,
        )
        return build(base, self.ranking.entries.content, old_ids, name=f"{base.name}-trimmed", provenance=provenance)

    def delivered(self, **history: Any) -> tuple[Tokenizer, list[GeneralCost]]:
        """The size that was asked for, and its costs on general text, which its first note also gives."""
        trimmed = self.at(self.size, **history)
        costs = general_costs(self.base, trimmed, self.usage.language)
        notes = (about_general_text(costs), *trimmed.provenance.notes)
        return trimmed.replace(provenance=replace(trimmed.provenance, notes=notes)), costs

    def scripts(self, old_ids: Sequence[int]) -> list[ScriptFate]:
        """The one with the most entries first."""
        entries = self.ranking.entries
        kept, fates = entries.mask(old_ids), []
        for script, holders in entries.by_script.items():
            fate = ScriptFate(script, int(holders.sum()), int((holders & kept).sum()), "kept")
            if script not in self.ranking.scripts and fate.entries_after < fate.entries_before:
                fate = fate._replace(fate="lost" if (holders & entries.alphabet & ~kept).any() else "costs more tokens")
            fates.append(fate)
        return sorted(fates, key=lambda fate: -fate.entries_before)

    def _notes(self, old_ids: Sequence[int], size: int) -> tuple[str, ...]:
        name, ranking, notes = self.base.name, self.ranking, list[str]()
        if lost := [fate.script for fate in self.scripts(old_ids) if fate.fate == "lost"]:
            notes.append(
                Message(
                    f"{counted(len(lost), 'script is', 'scripts are')} lost, since {name} has no bytes to fall back "
                    f"on: {listed(lost)}. To keep one, name it (",
                    Setting("scripts"),
                    ").",
                )
            )
        if too_small := self._why_too_small():
            notes.append(f"The corpus is too small to tell what is needed: {too_small}. Give more text if you can.")
        if (ranking.named & ~ranking.entries.mask(old_ids)).any():
            whole = int((ranking.required | ranking.used | ranking.named).sum())
            notes.append(
                f"Only the commonest entries of {listed(self.options.scripts)} fit. All would take a size of {whole:,}."
            )
        if len(old_ids) < size:
            notes.append(f"It has {len(old_ids):,} entries, not {size:,}: the others of {name} are never used.")
        return (*notes, *left_behind_notes(self.base, "has the old ids"))

    def _why_too_small(self) -> str | None:
        tokens, unseen = int(self.usage.counts.sum()), self.usage.unseen_share
        if 0 < tokens < _LEAST_TOKENS:
            return f"it has only {counted(tokens, 'token')}"
        if unseen > _MOST_UNSEEN_SHARE:
            return f"about {percent(unseen)} of the tokens in similar text would be entries that this corpus never uses"
        return None


def trim(
    base: Tokenizer,
    corpus: Iterable[str] | None = None,
    vocab_size: int | None = None,
    *,
    scripts: Iterable[str] = (),
    progress: Progress | bool = silent,
) -> Tokenizer:
    """``base`` with only the ``vocab_size`` entries that text like ``corpus`` needs most.

    ``scripts``, such as ``["Latin"]``, are kept whole as far as the size allows, and need neither corpus nor size.
    ``provenance.old_ids`` has each entry's id in the base. ``provenance.notes`` gives the cost on general text, and
    names the scripts that are lost.
    """
    named: Any = scripts  # any iterable: the options check and copy it
    options = TrimOptions(vocab_size=vocab_size, scripts=named)
    documents = None if corpus is None else as_corpus(corpus)
    with reporting(progress) as report:
        trimming = learn_trimming(base, documents, options, progress=report)
    trimmed, _ = trimming.delivered(corpus=None if documents is None else documents.fingerprint())
    return trimmed


def learn_trimming(
    base: Tokenizer,
    corpus: Corpus | None,
    options: TrimOptions,
    *,
    held_out: Sequence[str] = (),
    progress: Progress = silent,
) -> Trimming:
    """The characters of ``held_out`` stay, since it is the user's text too. It has no other say."""
    _check(base, corpus, options)
    progress(Step("Reading the vocabulary"))
    entries = Entries(base)
    if strangers := [script for script in options.scripts if script not in entries.by_script]:
        known = sorted(entries.by_script, key=lambda script: -entries.by_script[script].sum())
        raise RecipeError(f"{base.name} has no entries in a script called {strangers[0][:40]}. It has {listed(known)}.")
    usage = Usage.empty(base) if corpus is None else count_usage(base, corpus, progress)
    if corpus is not None and not usage.counts.any():
        raise CorpusError(f"{base.name} finds no words in the corpus. Give one that holds text.")
    progress(Step("Choosing entries"))
    spelt_too = entries.mask(np.unique(base.encode_corpus(held_out).ids))
    trimming = Trimming(base, Ranking(entries, usage, options.scripts, spelt_too), usage, options)
    if trimming.size < trimming.smallest:
        letters = "bytes" if entries.has_bytes else f"alphabets ({listed([*trimming.ranking.scripts, 'symbols'])})"
        raise RecipeError(
            f"{base.name} needs {trimming.smallest:,} entries for its special tokens and its {letters}. Set ",
            Setting("vocab_size"),
            " to at least that.",
        )
    return trimming


def _check(base: Tokenizer, corpus: Corpus | None, options: TrimOptions) -> None:
    check_is_tokenizer(base, "The base")
    if base.model_type not in ("BPE", "WordPiece", "Unigram"):
        raise TokenizerError(
            f"{base.name} is a {base.model_type} tokenizer, which has no pieces to spell a dropped entry with. "
            "Trim a BPE, WordPiece or Unigram one."
        )
    if corpus is None and not options.scripts:
        raise RecipeError(
            "Nothing says which entries to keep. Give a corpus, or name a script such as Latin (",
            Setting("scripts"),
            ").",
        )
    if (options.vocab_size or 0) >= base.vocab_size:
        raise RecipeError(
            f"{base.name} has only {base.vocab_size:,} entries. Set ", Setting("vocab_size"), " to fewer than that."
        )
