"""Try a model before and after it is adapted, and say whether it got better or worse."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from tokenizer_lib.adapting.model_folder import quiet_models
from tokenizer_lib.adapting.model_measures import bits_per_byte, continuation, fitting_texts, sentence_vectors
from tokenizer_lib.adapting.model_running import is_language_model, ready_to_run
from tokenizer_lib.corpus.samples.general import general_text
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.probes import spread
from tokenizer_lib.wording import counted, percent

# A change in bits per byte counts from the first, and is warned of from the second.
_LEAST_CHANGE, _MOST_EXTRA_BITS = 0.005, 0.02
_LEAST_COSINE = 0.99
_PROMPT_CHARACTERS = 50
_GENERAL = "general English"


class Generation(NamedTuple):
    prompt: str
    before: str
    after: str


@dataclass(frozen=True, kw_only=True)
class ModelReport:
    source: str
    architecture: str
    parameters_before: int
    parameters_after: int
    new_rows: int
    trained_rows: int = 0
    train_steps: int = 0
    texts: int = 0
    """How many it was checked on, not counting general text."""
    bits_per_byte_before: float | None = None
    bits_per_byte_after: float | None = None
    general_bits_per_byte_before: float | None = None
    general_bits_per_byte_after: float | None = None
    mean_cosine: float | None = None
    lowest_cosine: float | None = None
    general_mean_cosine: float | None = None
    generations: tuple[Generation, ...] = ()
    headline: str = ""
    """Whether it got better or worse. Empty if it could not be measured."""
    summary: str = ""
    warnings: tuple[str, ...] = ()


class Results(NamedTuple):
    """Bits per byte for a language model, and sentence vectors for any other."""

    own: Any
    general: Any
    continuations: list[str]


@dataclass(frozen=True)
class ModelTrial:
    """The texts that both models are tried on."""

    texts: list[str]
    noun: str
    """What one of ``texts`` is, such as "held-out line"."""
    general: list[str]
    prompts: list[str]

    @classmethod
    def of(cls, model: Any, base: Tokenizer, made: Tokenizer, texts: Sequence[str], noun: str) -> "ModelTrial":
        own, general = fitting_texts(model, texts), fitting_texts(model, general_text())
        prompts = [*_prompts(own, base, made, 2), *_prompts(general, base, made, 1)]
        return cls(own, noun, general, prompts if is_language_model(model) else [])

    def run(self, model: Any, tokenizer: Tokenizer, progress: Progress) -> Results | str:
        """A text says why the model could not be run."""
        measure = bits_per_byte if is_language_model(model) else sentence_vectors
        try:
            with quiet_models(), ready_to_run(model):
                own = measure(model, tokenizer, self.texts, progress) if self.texts else None
                general = measure(model, tokenizer, self.general, progress)
                progress(Step("Letting the model write"))
                return Results(own, general, [continuation(model, tokenizer, prompt) for prompt in self.prompts])
        except (TypeError, ValueError, AttributeError) as error:  # such as a model of speech or of images
            return f"it does not run on text alone ({str(error)[:100]})"


def judged(report: ModelReport, trial: ModelTrial, before: Results | str, after: Results | str) -> ModelReport:
    """``report`` with its figures, its headline, and a warning if the model got much worse."""
    size = (
        f"The {report.architecture} of {report.source} now has {report.parameters_after:,} parameters, "
        f"and had {report.parameters_before:,}."
    )
    if isinstance(before, str) or isinstance(after, str):
        why = before if isinstance(before, str) else after
        return replace(report, summary=size, warnings=(f"The model's quality was not measured: {why}.",))
    judge = _by_bits if isinstance(before.general, float) else _by_cosine
    report, findings, harmed = judge(replace(report, texts=len(trial.texts)), trial, before, after)
    if not report.new_rows:
        fix = "Keep more entries, or fine-tune it."
    else:
        fix = "Give it more text or more --train-steps, add fewer tokens, or fine-tune it."
    return replace(
        report,
        headline=f"The model {', and '.join(findings)}.",
        summary=f"{size} {report.summary}".rstrip(),
        generations=tuple(map(Generation, trial.prompts, before.continuations, after.continuations)),
        warnings=(f"The model is further from the original than it should be. {fix}",) if harmed else (),
    )


def _by_bits(
    report: ModelReport, trial: ModelTrial, before: Results, after: Results
) -> tuple[ModelReport, list[str], bool]:
    scores = [("your text", before.own, after.own)] if trial.texts else []
    scores.append((_GENERAL, before.general, after.general))
    figures = [
        f"from {old:.3f} to {new:.3f} on {scope}" for (_, old, new), scope in zip(scores, _scopes(trial), strict=True)
    ]
    report = replace(
        report,
        bits_per_byte_before=before.own,
        bits_per_byte_after=after.own,
        general_bits_per_byte_before=before.general,
        general_bits_per_byte_after=after.general,
        summary=f"Its loss in bits per byte went {', and '.join(figures)}.",
    )
    changes = {text: new / old - 1 for text, old, new in scores}
    findings = [_about_bits(text, change) for text, change in changes.items()]
    return report, findings, max(changes.values()) > _MOST_EXTRA_BITS


def _about_bits(text: str, change: float) -> str:
    if abs(change) < _LEAST_CHANGE:
        return f"is as good as before on {text}"
    outcome, way = ("worse", "more") if change > 0 else ("better", "fewer")
    return f"got {outcome} on {text} ({percent(abs(change))} {way} bits per byte)"


def _by_cosine(
    report: ModelReport, trial: ModelTrial, before: Results, after: Results
) -> tuple[ModelReport, list[str], bool]:
    vectors = [("your text", before.own, after.own)] if trial.texts else []
    vectors.append((_GENERAL, before.general, after.general))
    cosines = {text: (old * new).sum(axis=1).clip(-1, 1) for text, old, new in vectors}
    means = {text: float(values.mean()) for text, values in cosines.items()}
    figures = [
        f"{values.mean():.4f} on {scope} (lowest {values.min():.4f})"
        for values, scope in zip(cosines.values(), _scopes(trial), strict=True)
    ]
    report = replace(
        report,
        mean_cosine=means.get("your text"),
        lowest_cosine=float(cosines["your text"].min()) if trial.texts else None,
        general_mean_cosine=means[_GENERAL],
        summary=f"The mean cosine between its old and new sentence vectors is {', and '.join(figures)}.",
    )
    findings = [
        f"{'got worse' if mean < _LEAST_COSINE else 'is close to the original'} on {text} (cosine {mean:.3f})"
        for text, mean in means.items()
    ]
    return report, findings, min(means.values()) < _LEAST_COSINE


def _scopes(trial: ModelTrial) -> list[str]:
    own = [counted(len(trial.texts), trial.noun)] if trial.texts else []
    return [*own, f"{len(trial.general)} model-written passages of {_GENERAL}"]


def _prompts(texts: Sequence[str], base: Tokenizer, made: Tokenizer, number: int) -> Sequence[str]:
    """Starts of texts. Those that are now split otherwise come first, because only they can show a change."""
    cut = (text[:_PROMPT_CHARACTERS] for text in texts)
    starts = list(dict.fromkeys(start.rpartition(" ")[0].strip() or start for start in cut))
    changed = [start for start in starts if len(base.encode(start)) != len(made.encode(start))]
    pool = changed or starts
    return pool if len(pool) <= number else spread(pool, number)
