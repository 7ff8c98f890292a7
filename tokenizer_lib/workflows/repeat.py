"""The command line that repeats a result. Its flags follow from the declared options, as those of the commands do."""

import re
import shlex
import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import asdict, fields
from typing import Any

from tokenizer_lib.corpus.mix_options import DATASET_PREFIX, SAMPLE_PREFIX, MixOrigin
from tokenizer_lib.corpus.options import Origin
from tokenizer_lib.errors import RecipeError
from tokenizer_lib.options import Option, options_of
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.presets import PRESETS, Start

PROGRAM = "tokenizer-workbench"
STAND_IN_FILE = "corpus.txt"
"""Stands for text that came from no file: the user is to save it under this name."""

_BARE = re.compile(r"[\w+=:./-][\w+=:./@,-]*", re.ASCII)
_SPECIAL_IN_DOUBLE_QUOTES = re.compile(r"""[$`"!%“”„]|\\(\\|$)""")


def command_line(*words: object) -> str:
    """``command_line("train", "my notes.txt")`` is ``tokenizer-workbench train "my notes.txt"``."""
    return " ".join([PROGRAM, *(_quoted(str(word)) for word in words)])


def folder_name(name: str) -> str:
    """A name that is safe as a folder and as a word of a command: "My notes (v2)" is "My-notes-v2"."""
    return re.sub(r"[^\w.]+", "-", name)[:60].strip("-.") or "tokenizer"


def _quoted(word: str) -> str:
    """Double quotes mean the same in sh, PowerShell and cmd, so a hosted page's command also runs on Windows."""
    if _BARE.fullmatch(word):
        return word
    if word.isprintable() and not _SPECIAL_IN_DOUBLE_QUOTES.search(word):
        return f'"{word}"'
    return _for_powershell(word) if sys.platform == "win32" else _for_sh(word)


def _for_powershell(word: str) -> str:
    """It takes curly quotes for straight ones. cmd has no way to quote these words."""
    if word.isprintable():
        return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
    spelt = (one if one.isalnum() else f"$([char]::ConvertFromUtf32({ord(one)}))" for one in word)
    return f'"{"".join(spelt)}"'


def _for_sh(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    # A control character cannot be copied from a screen, so spell its bytes as Bash and zsh read them.
    spelt = (
        character
        if character.isprintable() and character not in "\\'!"
        else "".join(f"\\x{byte:02x}" for byte in character.encode("utf-8", "surrogateescape"))
        for character in word
    )
    return f"$'{''.join(spelt)}'"


def flags_for(option: Option, value: Any) -> list[str]:
    """The words that give an option this value, not yet quoted for a shell."""
    if option.typed_as is bool:
        return [option.flag if value else "--no-" + option.flag.removeprefix("--")]
    typed = option.spelt(value)
    return [word for one in (typed if option.repeated else [typed]) for word in (option.flag, str(one))]


def changed_flags(holder: object, *, without: Collection[str] = ()) -> list[str]:
    """The flags for those options of a dataclass that differ from their defaults."""
    return [
        word
        for name, option in options_of(holder).items()
        if name not in without and (value := getattr(holder, name)) != option.default
        for word in flags_for(option, value)
    ]


def corpus_arguments(origin: Origin, *, file_flag: str | None = None) -> list[str]:
    """Such as ``["notes.csv", "--column", "body"]``. Some commands take each file behind a ``file_flag``."""
    if isinstance(origin, MixOrigin):
        return _mix_arguments(origin)
    words = []
    for path in origin.paths or (() if origin.sample or origin.dataset else (STAND_IN_FILE,)):
        if file_flag:
            words.append(file_flag)
        words.append(path_argument(path))
    return [*words, *changed_flags(origin), *changed_flags(origin.options)]


def _mix_arguments(origin: MixOrigin) -> list[str]:
    """Reading options are given once if the sources agree on them, and else for each."""
    first, *others = (source.options for source in origin.sources.values())
    agreed = all(options == first for options in others)
    words = []
    for name, source in origin.sources.items():
        for place in _source_places(name, source):
            words += ["--source", f"{name}={place}"]
        own = changed_flags(source, without=["sample", "dataset"]) + ([] if agreed else changed_flags(source.options))
        if own:
            words += ["--source-flags", f"{name}={shlex.join(own)}"]
    return [*words, *changed_flags(origin.balance), *(changed_flags(first) if agreed else ())]


def _source_places(name: str, source: Origin) -> list[str]:
    if source.sample:
        return [SAMPLE_PREFIX + source.sample]
    if source.dataset:
        return [DATASET_PREFIX + source.dataset]
    paths = source.paths or [stand_in_file(name)]
    return [f"./{path}" if path.startswith((SAMPLE_PREFIX, DATASET_PREFIX)) else path for path in paths]


def stand_in_file(name: str) -> str:
    """``STAND_IN_FILE``, for text that has a name."""
    return f"{folder_name(name)}.txt"


def path_argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") and path != "-" else path


def recipe_flags(changes: Mapping[str, Any]) -> list[str]:
    """The flags for these fields of a recipe, and for what it starts from."""
    options = options_of(Start, Recipe)
    return [word for name, value in changes.items() for word in flags_for(options[name], value)]


def recipe_arguments(recipe: Recipe, *, like: str | None = None, preset: str | None = None) -> list[str]:
    """Kind and size, or the ``preset`` that the user gave, and then only what differs from their defaults.

    A recipe holds no path, so ``like`` names the tokenizer or saved recipe that a borrowed pipeline came from.
    """
    if recipe.like is not None:
        with suppress(RecipeError):  # a tokenizer from elsewhere holds no recipe
            if like and (saved := Recipe.load(like)).like == recipe.like:
                return ["--recipe", like, *recipe_flags(_fewest_changes(saved, recipe))]
        borrowed = Recipe(**recipe.like.part("fields"), like=recipe.like)
        return ["--like", like or recipe.like.source, *recipe_flags(_fewest_changes(borrowed, recipe))]
    if preset in PRESETS:
        return ["--preset", preset, *recipe_flags(_fewest_changes(PRESETS[preset], recipe))]
    return recipe_flags(_fewest_changes(None, recipe))


def _fewest_changes(start: Recipe | None, recipe: Recipe) -> dict[str, Any]:
    """Spell out everything, then leave out each part that the others already imply."""
    changes = {field.name: getattr(recipe, field.name) for field in fields(Recipe) if field.name != "like"}
    changes["roles"] = asdict(recipe.roles)
    always = ("kind", "vocab_size") if start is None else ()
    # Twice, because a template that is spelt out brings its own pair template along.
    for name in 2 * [name for name in reversed(changes) if name not in always]:
        without = {other: value for other, value in changes.items() if other != name}
        if _gives(start, without, recipe):
            changes = without
    for role in list(changes.get("roles", ())):
        without = changes | {"roles": {other: token for other, token in changes["roles"].items() if other != role}}
        if without["roles"] and _gives(start, without, recipe):
            changes = without
    return changes


def _gives(start: Recipe | None, changes: dict[str, Any], recipe: Recipe) -> bool:
    try:
        made = Recipe(**changes) if start is None else start.changed(**changes)
    except RecipeError:
        return False
    return made == recipe and (recipe.leaves_splitting_open or not made.leaves_splitting_open)
