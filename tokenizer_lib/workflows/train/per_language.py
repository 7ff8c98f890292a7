"""One tokenizer a language, each saved as a single file such as ``vocab_en.json``."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tokenizer_lib.corpus import find_language_files
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.export import export_tokenizer
from tokenizer_lib.files import PathLike, check_file_target, new_file
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.presets import PRESETS
from tokenizer_lib.tokenizer import Tokenizer, load
from tokenizer_lib.workflows.requests.training import TrainPerLanguageRequest, TrainRequest
from tokenizer_lib.workflows.result import Result
from tokenizer_lib.workflows.sources import GivenCorpus, GivenTokenizer
from tokenizer_lib.workflows.train.from_text import run_train
from tokenizer_lib.workflows.train.scoring import Run


@dataclass(frozen=True)
class LanguageRuns(Result[TrainPerLanguageRequest]):
    runs: dict[Path, Run]
    """By the file that each was saved as. Each has its own notes."""


def for_translation(recipe: Recipe) -> Recipe:
    """With the pad, BOS and EOS that batches need, under names that ``load`` knows in a bare file."""
    preset = PRESETS["translation"]
    return recipe.changed(special_tokens=preset.special_tokens, template=preset.template)


def language_files(folder: PathLike, languages: Sequence[str]) -> dict[str, list[Path]]:
    """For "en", every ``*.en`` at any depth."""
    if not languages or not all(re.fullmatch(r"[\w-]+", language) for language in languages):
        raise CorpusError(f"{','.join(languages)!r} is not a list of languages. Give file endings, such as en,fr.")
    found = {language: find_language_files(folder, language) for language in languages}
    for language, paths in found.items():
        if not paths:
            raise CorpusError(f"There is no *.{language} file in {folder}. Give the endings of its files as languages.")
    return found


def run_train_per_language(request: TrainPerLanguageRequest, progress: Progress = silent) -> LanguageRuns:
    out = request.out
    targets = {language: out.path / f"vocab_{language}.json" for language in request.corpora}
    for target in targets.values():
        check_file_target(target, overwrite=out.overwrite)
    rivals = [GivenTokenizer(source.open(), source.argument) for source in request.against]
    # Packing takes each line as one sentence, however it is indented.
    opened = {language: source.open() for language, source in request.corpora.items()}
    request = replace(request, corpora={name: GivenCorpus(one.as_plain_lines() or one) for name, one in opened.items()})
    runs = {}
    for language, target in targets.items():
        own = TrainRequest(request.corpora[language], request.plan, rivals, target.stem)
        run = run_train(replace(own, model_parameters=request.model_parameters), progress)
        with new_file(target, overwrite=out.overwrite, checked=True) as draft:
            export_tokenizer(run.tokenizer, "json", draft)
        runs[target] = replace(run, notes=run.notes + _lost_roles_note(run.tokenizer, target), command=request.command)
    return LanguageRuns(request, runs)


def _lost_roles_note(tokenizer: Tokenizer, file: Path) -> tuple[str, ...]:
    found = load(file).roles.assigned()
    lost = [f"{role}={token!r}" for role, token in tokenizer.roles.assigned().items() if found.get(role) != token]
    if not lost:
        return ()
    return (
        f"{file.name} holds no roles, and `load` knows only the usual names. "
        f"After loading it, call with_roles({', '.join(lost)}).",
    )
