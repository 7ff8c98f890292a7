"""The last step of extending and trimming: save the tokenizer, with its model if that was asked for, and check both."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tokenizer_lib.adapting.embeddings import resize_embeddings
from tokenizer_lib.adapting.model_folder import BaseModel, check_torch, load_model, open_model, write_model
from tokenizer_lib.adapting.model_proof import prove_same, record_outputs
from tokenizer_lib.files import check_folder_target, new_folder
from tokenizer_lib.hub.model_files import holds_model, model_config, model_files_in
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.saving import TOKENIZER_FILES, check_save_target
from tokenizer_lib.workflows.model_report import ModelReport, Trial, judged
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
    opened: BaseModel, base: Tokenizer, made: Tokenizer, out: Place, texts: Sequence[str], noun: str, progress: Progress
) -> ModelReport:
    """What is checked is the folder as it was written. ``noun`` says what one of ``texts`` is."""
    model, opened.model = opened.model, None  # so that only one copy is in memory at a time
    trial, parameters = Trial.of(model, base, made, texts, noun), model.num_parameters()
    original = record_outputs(model, base, made, trial.texts)
    before = trial.run(model, base, progress)
    new_ids = resize_embeddings(model, made)
    progress(Step("Writing the model"))
    with new_folder(out.path, overwrite=out.overwrite, own_files=_own_files(out.path), checked=True) as draft:
        write_model(opened, model, made, draft)
        del model
        model, _ = load_model(str(draft))
        proof = prove_same(original, model)
        after = trial.run(model, made, progress)
        warnings = [*proof.unchecked, *opened.notes, *_disagreement(draft, made, trial.texts)]
        report = ModelReport(
            source=opened.source,
            architecture=type(model).__name__,
            parameters_before=parameters,
            parameters_after=model.num_parameters(),
            new_rows=len(new_ids),
        )
        del model  # Windows cannot rename a file that is mapped
    report = judged(report, trial, before, after)
    return replace(report, summary=f"{report.summary} {proof.summary}".rstrip(), warnings=(*report.warnings, *warnings))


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
