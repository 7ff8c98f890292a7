"""How BPE learns: each of the first merges, as the real learner chose it.

In "low lower lowest", l+o and o+w both occur 3 times. The tie goes to l+o, because l has a lower id than o.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import pandas as pd

from tokenizer_lib.analysis.result_table import ResultTable, result_table
from tokenizer_lib.corpus import Corpus, Mix, as_corpus
from tokenizer_lib.corpus.mixing import sources_of
from tokenizer_lib.errors import RecipeError, Setting
from tokenizer_lib.files import PathLike
from tokenizer_lib.options import keywords_from
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.fields import RecipeFields
from tokenizer_lib.recipe.kinds import kinds_that
from tokenizer_lib.tokenizer import Provenance, Segment, Tokenizer
from tokenizer_lib.tokenizer.entries import entry_text
from tokenizer_lib.training.assembly import assemble
from tokenizer_lib.training.counts import WordCounts
from tokenizer_lib.training.ladder import TrainingData
from tokenizer_lib.training.learners import MergeLadder
from tokenizer_lib.training.merges import LearntMerges, Pair
from tokenizer_lib.training.merges.watching import MergeChoice, Watch
from tokenizer_lib.training.parity import AlignedLines, ParityLadder, aligned_corpora, check_kind
from tokenizer_lib.training.phrases.merging import FIRST_STAGE_SHARE
from tokenizer_lib.training.settling import Settled, read_for, settle_recipe
from tokenizer_lib.training.starting_recipe import choose_recipe
from tokenizer_lib.training.train import choose_engine
from tokenizer_lib.wording import counted
from tokenizer_lib.words.byte_alphabet import BYTE_ALPHABET

_COLUMNS = ["step", "left", "right", "count", "text", "id", "runners_up", "tie", "passed_over", "language"]
_MOST_CHARACTERS = 2000
_EXCERPT_CHARACTERS, _SEARCHED_CHARACTERS, _MOST_SOURCES = 160, 10_000, 5


@dataclass(frozen=True)
class Backdrop:
    """What the view of the steps needs besides their rows."""

    tokenizer: Tokenizer
    """It has these merges and no others."""
    letters: list[Segment]
    """The text that is shown, as it is split before any merge."""
    joined_at: list[int]
    """For each gap between the ids of ``letters``, the step that closes it, or 0 if none does."""
    is_whole_corpus: bool
    notes: tuple[str, ...]


@keywords_from(RecipeFields)
def learning_steps(
    corpus: Iterable[str] | WordCounts,
    merges: int = 50,
    *,
    text: str | None = None,
    recipe: Recipe | PathLike | None = None,
    preset: str | None = None,
    like: Tokenizer | PathLike | None = None,
    parity: AlignedLines | None = None,
    progress: Progress | bool = silent,
    **recipe_fields: Any,
) -> pd.DataFrame:
    """The first ``merges`` that ``train`` learns from the same arguments, one row each.

    ``left`` and ``right`` are spelt as in the file, and ``count`` is how often they were neighbours at that step.
    ``runners_up`` has the next best pairs as (left, right, count), and ``tie`` says what decided between equal counts.
    ``passed_over`` has the count and the reason for each better pair that a rule refused, but never its text.

    A notebook plays the merges on ``text``, or else on a passage of the corpus.
    """
    chosen = choose_recipe(recipe=recipe, preset=preset, like=like, **recipe_fields, by_counts=True)
    check_watchable(chosen, None, merges, parity=parity is not None)
    given = corpus if isinstance(corpus, WordCounts) else read_for(chosen, as_corpus(corpus))
    settled = settle_recipe(chosen, given, parity=parity is not None)
    with reporting(progress) as report:
        return watch_learning(given, settled, merges, text=text, parity=parity, progress=report)


def check_watchable(recipe: Recipe, engine: str | None, merges: object, *, parity: bool) -> None:
    """Mistakes are found before the corpus is read."""
    if not isinstance(merges, Integral) or int(merges) < 1:
        raise RecipeError(Setting("merges"), f" is {merges!r}. Ask for a whole number, at least 1.")
    if not recipe.traits.shows_learning:
        why = "is learnt by SentencePiece, which reports no steps" if recipe.traits.sentencepiece else "is not a BPE"
        raise RecipeError(f"{recipe.kind} {why}. Pick {kinds_that(lambda kind: kind.shows_learning)}.")
    if choose_engine(recipe, engine) != "workbench":
        raise RecipeError(
            "The tokenizers engine reports no steps. Use the workbench engine, and a BPE without marks such as </w>."
        )
    if parity:
        check_kind(recipe)


def watch_learning(
    given: Corpus | WordCounts,
    settled: Settled,
    merges: int,
    *,
    text: str | None = None,
    parity: AlignedLines | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> ResultTable:
    """``learning_steps``, for a workflow that settled the recipe on the whole corpus before it held some out."""
    recipe = replace(settled.recipe)
    data = TrainingData(given, recipe, scheduler, progress)
    ladder = MergeLadder(recipe, data) if parity is None else ParityLadder(recipe, data, aligned_corpora(given, parity))
    watch = Watch(min(merges, _merges_before_phrases(recipe)) if recipe.traits.phrases else merges)
    learnt = ladder.learn(recipe, progress, watch)
    bare, merged = (
        assemble(learnt.model_at(learnt.largest_size - undone), Provenance(recipe=recipe))
        for undone in (len(learnt.merges), 0)
    )
    rows = [_row(step, choice, merged, learnt) for step, choice in enumerate(watch.choices, 1)]
    table = pd.DataFrame(rows, columns=_COLUMNS).drop(columns=["language"] if parity is None else [])

    inside = _joins_inside(learnt)

    def joined_at(passage: str) -> list[int]:
        pieces = (merged.id_to_token(one) for segment in merged.split(passage) for one in segment.ids)
        return [step for piece in pieces for step in (*inside.get(piece, ()), 0)][:-1]

    notes = [*settled.chosen, *_notes(given, learnt, watch, merges)]
    if text and len(text) > _MOST_CHARACTERS:
        notes.append(f"The first {_MOST_CHARACTERS:,} characters of the text are shown.")
    shown = text[:_MOST_CHARACTERS] if text else _excerpt(given, joined_at)
    is_whole = isinstance(given, Corpus) and _start(given, _SEARCHED_CHARACTERS).strip() == shown.strip()
    backdrop = Backdrop(merged, list(bare.split(shown)), joined_at(shown), is_whole, tuple(notes))
    return result_table(table, "learning", backdrop=backdrop)


def _merges_before_phrases(recipe: Recipe) -> int:
    return round(FIRST_STAGE_SHARE * (recipe.vocab_size - len(recipe.added_tokens) - len(BYTE_ALPHABET)))


def _row(step: int, choice: MergeChoice, tokenizer: Tokenizer, learnt: LearntMerges) -> tuple[object, ...]:
    def spelt(pair: Pair) -> tuple[str, str, int]:
        left, right = (tokenizer.id_to_token(len(learnt.reserved) + symbol) for symbol in pair[:2])
        return left, right, pair.count

    new_id = len(learnt.reserved) + len(learnt.alphabet) + step - 1
    return (
        step,
        *spelt(choice.pair),
        entry_text(tokenizer, new_id),
        new_id,
        list(map(spelt, choice.runners_up)),
        _tie(choice.pair, choice.runners_up),
        list(map(tuple, choice.passed_over)),
        choice.language,
    )


def _tie(pair: Pair, runners_up: Sequence[Pair]) -> str:
    if not runners_up or runners_up[0].count < pair.count:
        return ""
    return "lower right id" if runners_up[0].left == pair.left else "lower left id"


def _joins_inside(learnt: LearntMerges) -> dict[str, list[int]]:
    """For each new entry, the step that closed each gap in it. After l+o and lo+w, "low" has [1, 2]."""
    inside: dict[str, list[int]] = {}
    for step, (left, right) in enumerate(learnt.merges, 1):
        inside[left + right] = [*inside.get(left, ()), step, *inside.get(right, ())]
    return inside


def _excerpt(given: Corpus | WordCounts, joined_at: Callable[[str], list[int]]) -> str:
    """From near the start of each source, the passage in which most of the merges can be seen."""
    if isinstance(given, WordCounts):
        return " ".join(word.strip() for word, _ in given.most_common(30) if word.strip().isalpha())
    sources = list(sources_of(given).values())[:_MOST_SOURCES]
    passages = []
    for source in sources:
        text = _start(source, _SEARCHED_CHARACTERS)
        most = _EXCERPT_CHARACTERS // len(sources)
        # Each runs from the start of a word to the end of one, unless the word is longer than that.
        cut = re.findall(rf"(?s)\S.{{0,{most - 1}}}(?<=\S)(?=\s|$)|\S{{{most}}}", text)
        passages.append(max(cut, key=lambda passage: len(set(joined_at(passage))), default=text[:most]))
    return "\n".join(passages)


def _start(corpus: Corpus, characters: int) -> str:
    text = ""
    for document in corpus:
        text += document[:characters].removesuffix("\n") + "\n"
        if len(text) > characters:
            break
    return text[:-1][:characters]


def _notes(given: Corpus | WordCounts, learnt: LearntMerges, watch: Watch, asked: int) -> Iterator[str]:
    recipe, made = learnt.recipe, len(learnt.merges)
    if made < asked:
        yield f"It stops after {counted(made, 'merge')}: {_why_it_stops(learnt, watch)}"
    if _reaches_longest(learnt):
        unit = "byte" if recipe.traits.byte_level else "character"
        yield f"A pair of over {counted(recipe.max_token_length, unit)} is not counted, because no entry may be longer."
    if isinstance(given, Mix) and not given.balance.keeps_sizes and not any(one.language for one in watch.choices):
        yield "The counts are weighted by the share of each source."


def _reaches_longest(learnt: LearntMerges) -> bool:
    """Whether two of its entries could be too long to join."""
    return 2 * max((len(left + right) for left, right in learnt.merges), default=1) > learnt.recipe.max_token_length


def _why_it_stops(learnt: LearntMerges, watch: Watch) -> str:
    recipe = learnt.recipe
    if recipe.traits.phrases:
        return "the first stage ends there, and the phrases of the second are not shown."
    if learnt.largest_size >= recipe.vocab_size:
        return f"the vocabulary has its {recipe.vocab_size:,} entries."
    refused = {why for choice in watch.choices for _, why in choice.passed_over}
    refused |= {why for _, why in watch.passed_over}
    if recipe.min_frequency > 1:
        return f"no other pair{' that the rules allow' if refused else ''} occurs {recipe.min_frequency:,} times."
    if "too few documents" in refused:
        return f"the pairs that are left would make long entries that occur in under {recipe.min_documents} documents."
    if refused or _reaches_longest(learnt):
        return "no other pair may become an entry."
    return "nothing is left to merge, because no merge crosses the edge of a word."
