"""The last step of extending and trimming: save the tokenizer, with its model if that was asked for, and check both."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokenizer_lib.adapting.embeddings import resize_embeddings
from tokenizer_lib.adapting.model_folder import BaseModel, check_torch, load_model, open_model, write_model
from tokenizer_lib.adapting.model_proof import prove_same, record_outputs
from tokenizer_lib.adapting.model_running import is_language_model
from tokenizer_lib.adapting.new_rows.training import CannotTrainError, RowTraining, train_rows
from tokenizer_lib.files import check_folder_target, new_folder
from tokenizer_lib.hub.model_files import holds_model, model_config, model_files_in
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.saving import TOKENIZER_FILES, check_save_target
from tokenizer_lib.wording import counted
from tokenizer_lib.workflows.model_report import ModelReport, ModelTrial, judged
from tokenizer_lib.workflows.sources import Place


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
    opened: BaseModel,
    base: Tokenizer,
    made: Tokenizer,
    out: Place,
    texts: Sequence[str],
    noun: str,
    progress: Progress,
    *,
    corpus: Iterable[str] | None = None,
    steps: int | None = None,
) -> ModelReport:
    """New rows are trained on ``corpus``. The folder as it was written is then tried on ``texts``, each a ``noun``."""
    model, opened.model = opened.model, None  # so that only one copy is in memory at a time
    trial, parameters = ModelTrial.of(model, base, made, texts, noun), model.num_parameters()
    original = record_outputs(model, base, made, trial.texts)
    before = trial.run(model, base, progress)
    new_ids = resize_embeddings(model, made)
    training, failure = RowTraining(), ""
    if new_ids and steps != 0:
        prove_same(original, model)  # a model that will be refused is not trained first
        try:
            training = train_rows(model, made, new_ids, corpus, steps, progress)
        except CannotTrainError as error:
            failure = str(error)
    progress(Step("Writing the model"))
    with new_folder(out.path, overwrite=out.overwrite, own_files=_own_files(out.path), checked=True) as draft:
        write_model(opened, model, made, draft)
        del model
        model, _ = load_model(str(draft))
        proof = prove_same(original, model)
        after = trial.run(model, made, progress)
        warnings = [failure] if failure else _still_to_train(model, len(new_ids), training)
        warnings += [*proof.unchecked, *opened.notes, *_disagreement(draft, made, trial.texts)]
        report = ModelReport(
            source=opened.source,
            architecture=type(model).__name__,
            parameters_before=parameters,
            parameters_after=model.num_parameters(),
            new_rows=len(new_ids),
            trained_rows=training.rows if training.best_step else 0,
            train_steps=training.steps,
        )
        del model  # Windows cannot rename a file that is mapped
    report = judged(report, trial, before, after)
    summary = " ".join(filter(None, [report.summary, _about_training(training, corpus is not None), proof.summary]))
    return replace(report, summary=summary, warnings=(*report.warnings, *warnings))


def _about_training(training: RowTraining, had_corpus: bool) -> str:
    if not training.best_step:
        return ""
    rows, steps = counted(training.rows, "new row was", "new rows were"), counted(training.steps, "step")
    best = f", and were best after {training.best_step:,}" if training.best_step < training.steps else ""
    how = "" if had_corpus else " With no corpus, each learnt only to stand for its old split."
    return f"Its {rows} trained for {steps}{best}.{how}"


def _still_to_train(model: Any, new_rows: int, training: RowTraining) -> list[str]:
    warnings = []
    if untrained := new_rows - (training.rows if training.best_step else 0):
        rows = counted(untrained, "new row is", "new rows are")
        fix = "Fine-tune it on text that uses them."
        if training.steps and not training.best_step:
            fix = "Training did not help on held-out text. Give it more text or more --train-steps."
        warnings.append(f"The model's {rows} untrained: each is an average of old ones. {fix}")
    if training.best_step and not is_language_model(model) and model.get_output_embeddings() is not None:
        warnings.append("The model has learnt to read the new tokens, but not to write them. That takes fine-tuning.")
    return warnings


def _own_files(folder: Path) -> frozenset[str]:
    return TOKENIZER_FILES | model_files_in(folder)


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
