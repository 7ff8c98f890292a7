"""The last step of extending and trimming: save the tokenizer, with its model if that was asked for, and check both."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tokenizer_lib.adapting.embeddings import resize_embeddings
from tokenizer_lib.adapting.model_folder import BaseModel, check_torch, load_model, open_model, quiet_models
from tokenizer_lib.adapting.model_measures import bits_per_byte, fitting_texts, is_language_model, sentence_vectors
from tokenizer_lib.files import check_folder_target, new_folder, write_files
from tokenizer_lib.hub.model_files import holds_model, model_config, model_files_in
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.saving import TOKENIZER_FILES, check_save_target, folder_files
from tokenizer_lib.wording import counted, percent
from tokenizer_lib.workflows.sources import Place

# Past these, a trimmed model is called worse.
_MOST_EXTRA_BITS, _LEAST_COSINE = 0.02, 0.99


@dataclass(frozen=True, kw_only=True)
class ModelReport:
    source: str
    architecture: str
    parameters_before: int
    parameters_after: int
    new_rows: int
    texts: int = 0
    """How many it was checked on."""
    bits_per_byte_before: float | None = None
    bits_per_byte_after: float | None = None
    mean_cosine: float | None = None
    lowest_cosine: float | None = None
    summary: str = ""
    warnings: tuple[str, ...] = ()


def check_out(out: Place | None, *, with_model: bool) -> None:
    if out and with_model:
        check_torch()
        check_folder_target(out.path, overwrite=out.overwrite, own_files=_own_files(out.path))
    elif out:
        check_save_target(out.path, overwrite=out.overwrite)


def open_base_model(base: Tokenizer, argument: str, progress: Progress) -> BaseModel:
    progress(Step("Loading the model"))
    return open_model(base, argument)


def save_alone(tokenizer: Tokenizer, out: Place) -> list[str]:
    """Returns a warning if the folder holds a model that has yet to follow."""
    out.save(tokenizer)
    history = tokenizer.provenance
    if not holds_model(out.path) or not (history.old_ids or history.new_token_parts):
        return []
    if history.old_ids and model_config(out.path).get("vocab_size") == tokenizer.vocab_size:
        return []
    return [f"The model in {out.argument} was not changed. Before you use the two, give both to resize_embeddings."]


def save_with_model(
    opened: BaseModel, base: Tokenizer, made: Tokenizer, out: Place, texts: Sequence[str], noun: str, progress: Progress
) -> ModelReport:
    """What is checked is the folder as it was written. ``noun`` says what one of ``texts`` is."""
    model, opened.model = opened.model, None  # so that only one copy is in memory at a time
    texts, parameters = fitting_texts(model, texts), model.num_parameters()
    before = _measured(model, base, texts, progress)
    progress(Step("Writing the model"))
    writing = new_folder(out.path, overwrite=out.overwrite, own_files=_own_files(out.path), checked=True)
    with writing as draft, quiet_models():
        new_rows = len(resize_embeddings(model, made))
        model.save_pretrained(draft)
        write_files(draft, opened.companions | folder_files(made))
        del model
        model, _ = load_model(str(draft))
        after = _measured(model, made, texts, progress)
        warnings = [*opened.notes, *_disagreement(draft, made, texts)]
        report = ModelReport(
            source=opened.source,
            architecture=type(model).__name__,
            parameters_before=parameters,
            parameters_after=model.num_parameters(),
            new_rows=new_rows,
        )
        del model  # Windows cannot rename a file that is mapped
    report = _with_figures(report, before, after, len(texts))
    summary = _summary(report, counted(report.texts, noun))
    return replace(report, summary=summary, warnings=(*_advice(report, before), *warnings))


def _own_files(folder: Path) -> frozenset[str]:
    return TOKENIZER_FILES | model_files_in(folder)


def _measured(model: Any, tokenizer: Tokenizer, texts: Sequence[str], progress: Progress) -> Any:
    """Bits per byte, or sentence vectors, or a text that says why there are neither."""
    if not texts:
        return "there is no text to try it on"
    measure = bits_per_byte if is_language_model(model) else sentence_vectors
    try:
        with quiet_models():
            return measure(model, tokenizer, texts, progress)
    except (TypeError, ValueError, AttributeError) as error:  # such as a model of speech or of images
        return f"it does not run on text alone ({str(error)[:100]})"


def _disagreement(folder: Path, made: Tokenizer, texts: Sequence[str]) -> list[str]:
    from transformers import AutoTokenizer

    probes = [*texts, " ".join(made.special_tokens)]
    try:
        loaded = AutoTokenizer.from_pretrained(folder, trust_remote_code=False, local_files_only=True)
        if loaded(probes, verbose=False)["input_ids"] == made.encode_batch(probes):
            return []
        problem = "gives other ids"
    except Exception as error:  # each model type has its own code, which may raise anything
        problem = f"fails ({str(error)[:200]})"
    return [f"Beside this model AutoTokenizer {problem}. Load it with PreTrainedTokenizerFast.from_pretrained."]


def _with_figures(report: ModelReport, before: Any, after: Any, texts: int) -> ModelReport:
    if isinstance(before, str) or isinstance(after, str):
        return report
    if isinstance(before, float):
        return replace(report, texts=texts, bits_per_byte_before=before, bits_per_byte_after=after)
    cosines = (before * after).sum(axis=1).clip(-1, 1)
    return replace(report, texts=texts, mean_cosine=float(cosines.mean()), lowest_cosine=float(cosines.min()))


def _summary(report: ModelReport, scope: str) -> str:
    size = (
        f"The {report.architecture} of {report.source} now has {report.parameters_after:,} parameters, "
        f"and had {report.parameters_before:,}."
    )
    if report.bits_per_byte_before is not None:
        bits = f"{report.bits_per_byte_after:.3f} bits per byte (before: {report.bits_per_byte_before:.3f})"
        return f"{size} On {scope} its loss is {bits}."
    if report.mean_cosine is not None:
        cosines = f"{report.mean_cosine:.4f} on average, and {report.lowest_cosine:.4f} at the lowest"
        return f"{size} On {scope}, the cosine between its old and new sentence vectors is {cosines}."
    return size


def _advice(report: ModelReport, before: Any) -> list[str]:
    extra_bits = (report.bits_per_byte_after or 1) / (report.bits_per_byte_before or 1) - 1
    harm = ""
    if extra_bits > _MOST_EXTRA_BITS:
        harm = f"it predicts this text worse than the original, with {percent(extra_bits)} more bits per byte"
    elif report.mean_cosine is not None and report.mean_cosine < _LEAST_COSINE:
        harm = "its sentence vectors differ from the original's"
    advice = []
    if report.new_rows:
        rows = counted(report.new_rows, "new row needs", "new rows need")
        until = f" Until then, {harm}." if harm else ""
        advice.append(f"The model's {rows} training on your text: each starts as an average of old ones.{until}")
    elif harm:
        advice.append(f"The model has changed: {harm}. Keep more entries, or fine-tune it.")
    if not report.texts:
        advice.append(f"The model was not checked: {before if isinstance(before, str) else 'it failed to run'}.")
    return advice
