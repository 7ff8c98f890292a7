"""Train for the Train tab, and draw the result."""

import pickle
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from tokenizer_lib.files import new_file
from tokenizer_lib.progress import Progress
from tokenizer_lib.render.curve import curve_chart, curve_table
from tokenizer_lib.render.parts.html import action, button_row, code_block, folded, heading, hint, joined
from tokenizer_lib.render.parts.tables import csv_links, meanings_html, table_html
from tokenizer_lib.render.run import run_columns, verdict_html
from tokenizer_lib.web.tasks.refs import CorpusRef, TokenizerRef
from tokenizer_lib.web.tasks.tokenizers import zip_folder
from tokenizer_lib.workflows.training import Learnt, Plan, Run, learn_plan, score_size


@dataclass(frozen=True)
class Order:
    corpus: CorpusRef
    plan: Plan
    rival: TokenizerRef | None
    slow_curve: bool = False


@dataclass(frozen=True)
class Trained:
    name: str
    folder: Path
    archive: Path
    example: str
    held_out: bool
    suggests_extending: bool
    verdict: Markup
    details: Markup


def train(order: Order, scratch: Path, last_run: Path, progress: Progress) -> Trained:
    """``last_run`` keeps the counts and merges, so that another size or kind does not read the corpus again."""
    order.corpus.check_is_there()
    earlier = _recall(last_run, order.corpus)
    corpus = earlier.corpus if earlier else order.corpus.open()
    learnt = learn_plan(corpus, order.plan, earlier=earlier, progress=progress)
    against = {order.rival.source: order.rival.open()} if order.rival else {}
    run = score_size(learnt, against=against, slow_curve=order.slow_curve, progress=progress)
    with new_file(last_run, overwrite=True) as draft:
        draft.write_bytes(pickle.dumps((order.corpus, learnt)))
    folder = run.tokenizer.save(scratch / "tokenizer")
    return Trained(
        name=run.tokenizer.name,
        folder=folder,
        archive=zip_folder(folder, scratch / "tokenizer.zip"),
        example=run.example,
        held_out=run.holdout is not None,
        suggests_extending=run.verdict.needs_more_tokens,
        verdict=verdict_html(run),
        details=_details(run),
    )


def _recall(last_run: Path, corpus: CorpusRef) -> Learnt | None:
    if not last_run.exists():
        return None
    earlier_corpus, learnt = pickle.loads(last_run.read_bytes())
    return learnt if earlier_corpus == corpus else None


def _details(run: Run) -> Markup:
    columns = run_columns()
    return joined(
        [
            table_html(run.scores, columns, label="Scores"),
            folded("What the scores mean", meanings_html(columns)),
            _curve(run),
            csv_links({"Scores": run.scores} | ({"Size curve": run.curve.table} if run.curve else {})),
            heading("Repeat this run"),
            code_block(run.command),
        ]
    )


def _curve(run: Run) -> Markup:
    if run.curve is None:
        if run.holdout is None:
            return hint("A size curve needs held-out text. Give a larger corpus to see which size suits it.")
        asking = action("Draw the size curve", "curve")
        return joined([heading("Which size?"), button_row(asking, hint("This kind is trained again at each size."))])
    size, suggested = run.tokenizer.vocab_size, run.curve.suggested_size
    others = (
        action(f"{other:,}" + " (suggested)" * (other == suggested), "size", other)
        for other in map(int, run.curve.points["vocab_size"])
        if other != size
    )
    return joined(
        [
            heading("Which size?"),
            Markup("<p>{}</p>").format(run.curve.reason),
            curve_chart(run.curve, size),
            button_row(hint("Take another size:"), *others),
            folded("What each size gives and costs", curve_table(run.curve)),
        ]
    )
