"""Hold some text out, and learn every size from the rest."""

import copy
import importlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from tokenizer_lib.corpus import Corpus, hold_out
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.training.ladder import Ladder, curve_top
from tokenizer_lib.training.parity import AlignedLines
from tokenizer_lib.training.settling import settle_recipe
from tokenizer_lib.training.train import start_ladder
from tokenizer_lib.workflows.requests.training import Plan
from tokenizer_lib.workflows.scoring_texts import first_documents


@dataclass(frozen=True)
class Learnt:
    """The costly part of a run, which every size shares."""

    corpus: Corpus
    plan: Plan
    ladder: Ladder
    texts: list[str]
    chosen: tuple[str, ...]

    def serves(self, plan: Plan) -> bool:
        # The larger size holds the alphabet and the special tokens of either recipe.
        size = max(plan.recipe.vocab_size, self.plan.recipe.vocab_size)
        ours, theirs = (replace(one, recipe=one.recipe.changed(vocab_size=size)) for one in (self.plan, plan))
        return ours == theirs


def learn_plan(
    corpus: Corpus,
    plan: Plan,
    *,
    earlier: Learnt | None = None,
    parity: AlignedLines | None = None,
    progress: Progress = silent,
) -> Learnt:
    """``earlier`` is a run on the same corpus, whose counts and merges are used again where they fit."""
    if parity or (earlier and earlier.ladder.provenance.parity):
        earlier = None
    # Holding out reads the whole corpus, after which settling reads nothing.
    is_same_split = earlier is not None and earlier.plan.holdout == plan.holdout
    split = None if is_same_split else hold_out(corpus, plan.holdout, progress=progress)
    settled = settle_recipe(plan.recipe, corpus, parity=parity is not None)
    plan = replace(plan, recipe=settled.recipe)
    if earlier and earlier.serves(plan) and earlier.chosen == settled.chosen:
        ladder = copy.copy(earlier.ladder)
        ladder.recipe = replace(plan.recipe)
        return replace(earlier, plan=plan, ladder=ladder)
    counts = earlier.ladder.counts if earlier and is_same_split else None
    if earlier and counts is not None and plan.engine is None and counts.fits(plan.recipe):
        ladder = start_ladder(counts, settled, progress=progress)
        rule, texts = earlier.ladder.provenance.holdout, earlier.texts
    else:
        training, held_out, rule = split or hold_out(corpus, plan.holdout, progress=progress)
        ladder = start_ladder(
            training,
            settled,
            parity=parity,
            engine=plan.engine,
            scheduler=plan.scheduler,
            progress=progress,
        )
        texts = held_out or first_documents(corpus)
    # Scoring needs pandas, whose import takes a third of a second. Merges leave a core free for it.
    with ThreadPoolExecutor(1, "import") as helper:
        helper.submit(importlib.import_module, "pandas")
        ladder.prepare_up_to(curve_top(plan.recipe.vocab_size), progress)
    if rule or plan.scheduler is None:  # otherwise only the cluster has read it all, and has its fingerprint
        ladder.provenance = replace(ladder.provenance, corpus=corpus.fingerprint(progress), holdout=rule)
    return Learnt(corpus, plan, ladder, texts, settled.chosen)
