"""One tokenizer a language, each saved as a single file such as ``vocab_en.json``."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from tokenizer_lib.corpus import Corpus, find_language_files
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.export import export_tokenizer
from tokenizer_lib.files import PathLike, check_file_target
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.presets import PRESETS
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.workflows.training import Plan, Run, train_and_score


def for_translation(recipe: Recipe) -> Recipe:
    """With the pad, BOS and EOS that batches need, under names that ``load`` knows in a bare file."""
    preset = PRESETS["translation"]
    return recipe.changed(special_tokens=preset.special_tokens, template=preset.template)


def language_files(folder: PathLike, languages: Sequence[str]) -> dict[str, list[Path]]:
    """For "en", every ``*.en`` at any depth."""
    if not languages or not all(re.fullmatch(r"[\w-]+", language) for language in languages):
        raise CorpusError(f"{','.join(languages)!r} is not a list of languages. Give file endings, such as en,fr.")
    return {language: find_language_files(folder, language) for language in languages}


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
        check_file_target(target, overwrite=overwrite)
    runs = {}
    for language, target in targets.items():
        run = train_and_score(corpora[language], plan, against=against, name=target.stem, progress=progress)
        export_tokenizer(run.tokenizer, "json", target, overwrite=overwrite)
        runs[target] = run
    return runs
