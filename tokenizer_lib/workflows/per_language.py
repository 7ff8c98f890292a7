"""One tokenizer a language, each saved as a single file such as ``vocab_en.json``."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tokenizer_lib.corpus import Corpus, find_language_files
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.export import export_tokenizer
from tokenizer_lib.files import PathLike, check_file_target
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.presets import PRESETS
from tokenizer_lib.tokenizer import Tokenizer, load
from tokenizer_lib.tokenizer.saving import check_writable
from tokenizer_lib.workflows.corpus_arguments import corpus_arguments
from tokenizer_lib.workflows.training import Plan, Run, train_and_score

_FLAGS_THAT_CHOOSE_TOKENS = {"--preset", "--recipe", "--like", "--special-tokens"}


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


def language_arguments(folder: str, corpora: Mapping[str, Corpus], plan: Plan) -> list[str]:
    """The words of ``train`` that read these corpora from ``folder`` again. The plan's own words follow them."""
    first = next(iter(corpora.values()))
    reading = corpus_arguments(first)[len(first.origin.paths) :]
    words = [f"./{folder}" if folder.startswith("-") else folder, "--languages", ",".join(corpora), *reading]
    if _FLAGS_THAT_CHOOSE_TOKENS.isdisjoint(plan.arguments()):  # left unsaid, they would be those for translation
        words += ["--special-tokens", " ".join(plan.recipe.special_tokens)]
    return words


def train_per_language(
    corpora: Mapping[str, Corpus],
    plan: Plan,
    folder: PathLike,
    *,
    against: Mapping[str, Tokenizer] | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> dict[Path, Run]:
    targets = {language: Path(folder, f"vocab_{language}.json") for language in corpora}
    for target in targets.values():
        check_writable(target)
        check_file_target(target, overwrite=overwrite)
    runs = {}
    for language, target in targets.items():
        run = train_and_score(corpora[language], plan, against=against, name=target.stem, progress=progress)
        export_tokenizer(run.tokenizer, "json", target, overwrite=overwrite)
        runs[target] = replace(run, notes=run.notes + _lost_roles_note(run.tokenizer, target))
    return runs


def _lost_roles_note(tokenizer: Tokenizer, file: Path) -> tuple[str, ...]:
    found = load(file).roles.assigned()
    lost = [f"{role}={token!r}" for role, token in tokenizer.roles.assigned().items() if found.get(role) != token]
    if not lost:
        return ()
    return (
        f"{file.name} holds no roles, and `load` knows only the usual names. "
        f"After loading it, call with_roles({', '.join(lost)}).",
    )
