"""From aligned sentences alone to a tokenizer that charges their languages alike, judged on lines that it never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tokenizer_lib.analysis.compare.languages import SAMPLE_NOTE, check_languages, steering_notes
from tokenizer_lib.analysis.scores.inputs import older_reading_notes, trained_on
from tokenizer_lib.corpus import Mix, aligned_sample, mix
from tokenizer_lib.corpus.aligned import check_aligned
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.naming import distinct_names
from tokenizer_lib.tokenizer.saving import check_save_target
from tokenizer_lib.training.settling import KEEPING_VOWEL_SIGNS
from tokenizer_lib.training.train import train
from tokenizer_lib.wording import byte_size, counted, percent
from tokenizer_lib.workflows.compare import Study
from tokenizer_lib.workflows.languages import languages_study, open_languages
from tokenizer_lib.workflows.requests.training import TrainFromLanguagesRequest
from tokenizer_lib.workflows.result import Result
from tokenizer_lib.workflows.scoring_texts import flattered_rivals
from tokenizer_lib.workflows.sources import open_by_name

_PLAIN = "plain BPE"
_HELD_EVERY = 5
_MOST_RUNS = 20
_LEAST_LINES = 10
_SIZES = (500, 1000, 2000, 4000, 8000, 16_000, 32_000)
_BYTES_AN_ENTRY = 60
"""A rule of thumb. With far less text for each entry, the languages run out of pairs, and parity has no choice."""


@dataclass(frozen=True)
class ParityRun(Result[TrainFromLanguagesRequest]):
    tokenizer: Tokenizer
    verdict: str
    study: Study
    """The new one beside plain BPE and the request's tokenizers, on the held-out lines."""


def run_train_from_languages(request: TrainFromLanguagesRequest, progress: Progress = silent) -> ParityRun:
    out = request.out
    check_save_target(out.path, overwrite=out.overwrite)
    rivals = open_by_name(request.languages.tokenizers)
    given, notes = open_languages(request.languages)
    texts = aligned_sample() if given is None else given
    check_languages(texts)
    whole = mix(texts)
    training, held_out = _split_lines(whole)
    learnt_from = mix(training)
    learnt_bytes = learnt_from.fingerprint()["bytes"]
    size = _size_for(learnt_bytes) if request.vocab_size is None else request.vocab_size
    fair = train(learnt_from, parity=training, vocab_size=size, progress=progress)
    plain = train(learnt_from, splitting=KEEPING_VOWEL_SIGNS, vocab_size=size, progress=progress)

    name, plain_name, *names = distinct_names([request.name or out.path.resolve().name, _PLAIN, *rivals])
    rivals = dict(zip(names, rivals.values(), strict=True))
    notes += [SAMPLE_NOTE] if given is None else []
    notes += [flattered_rivals(list(seen_by))] if (seen_by := trained_on(rivals, whole)) else []
    notes += older_reading_notes(rivals, whole)
    notes += steering_notes(rivals, whole.sources)
    study = languages_study(
        {name: fair, plain_name: plain, **rivals}, held_out, request.languages.reference, notes, progress
    )
    # A later comparison is given the whole files, so they are what it must know again.
    fair = fair.replace(name=name, provenance=replace(fair.provenance, corpus=whole.fingerprint()))
    out.save(fair)
    advice = (
        f"Both have {fair.vocab_size:,} entries, learnt from the {byte_size(learnt_bytes)} that was not held out. "
        "For a real model, use more text: the train command takes a --source for each language, and these "
        "files as --parity."
    )
    verdict = _verdict(study, name, plain_name, lines=len(next(iter(held_out.values()))))
    study = replace(study, command=request.command, request=request.languages)
    return ParityRun(request, fair, verdict, study, notes=(advice, *fair.provenance.notes))


def _split_lines(whole: Mix) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """The same lines are held out in every language: a fifth, in runs, since neighbours share names and topics."""
    check_aligned(whole.sources)
    rows = list(dict.fromkeys(zip(*whole.sources.values(), strict=True)))
    if len(rows) < _LEAST_LINES:
        raise CorpusError(
            f"Each language has only {counted(len(rows), 'distinct line')}, too few to learn from some and "
            f"score on the others. Give at least {_LEAST_LINES}, or better a thousand."
        )
    run = max(1, len(rows) // (_HELD_EVERY * _MOST_RUNS))
    training: list[Sequence[str]] = []
    held_out: list[Sequence[str]] = []
    for number, row in enumerate(rows):
        is_held = number // run % _HELD_EVERY == _HELD_EVERY // 2
        (held_out if is_held else training).append(row)
    return _by_language(whole.sources, training), _by_language(whole.sources, held_out)


def _by_language(languages: Mapping[str, object], rows: Sequence[Sequence[str]]) -> dict[str, list[str]]:
    return {language: [row[place] for row in rows] for place, language in enumerate(languages)}


def _size_for(text_bytes: int) -> int:
    return max((size for size in _SIZES if size * _BYTES_AN_ENTRY <= text_bytes), default=_SIZES[0])


def _verdict(study: Study, name: str, plain_name: str, *, lines: int) -> str:
    assert study.languages is not None
    costs, summary = study.languages.costs["tokens"], study.languages.summary
    worst, plain_worst = (int(costs.xs(one, level="tokenizer").max()) for one in (name, plain_name))
    total, plain_total = (int(summary.loc[one, "tokens"]) for one in (name, plain_name))
    return (
        f"On {counted(lines, 'held-out line')}, the costliest language needs {_more_or_fewer(worst, plain_worst)} "
        f"with {name} than with plain BPE, and all languages together {_more_or_fewer(total, plain_total)}. "
        f"The Gini, which is 0 if all languages cost the same, is {summary.loc[name, 'gini']:.3f} "
        f"(plain BPE: {summary.loc[plain_name, 'gini']:.3f})."
    )


def _more_or_fewer(tokens: int, other: int) -> str:
    if tokens == other:
        return "no fewer tokens"
    return f"{percent(abs(tokens / other - 1))} {'fewer' if tokens < other else 'more'} tokens"
