"""The Recipe type: frozen, checked when built, saved as JSON."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from tokenizer_lib.corpus.size_limits import NESTED_TOO_DEEPLY
from tokenizer_lib.errors import RecipeError, Setting
from tokenizer_lib.files import PathLike, json_bytes, new_file
from tokenizer_lib.options import keywords_from
from tokenizer_lib.recipe import checks
from tokenizer_lib.recipe.borrowed import BorrowedPipeline
from tokenizer_lib.recipe.chat_markers import CHATML, CHATML_TEMPLATE
from tokenizer_lib.recipe.fields import RecipeFields
from tokenizer_lib.recipe.kinds import BY_PATTERN, KINDS
from tokenizer_lib.recipe.roles import USUAL_NAMES, Roles
from tokenizer_lib.recipe.templates import pair_template_for
from tokenizer_lib.wording import listed

FORMAT_VERSION = 3

_BY_KIND = ("special_tokens", "template", "splitting", "byte_fallback", "max_token_length")


@dataclass(frozen=True, kw_only=True)
class Recipe(RecipeFields):
    """A tokenizer's training options: kind, size, special tokens, normalisation. By default no text is changed.

    What follows from the kind is filled in at once, so that a saved recipe never depends on a later version's defaults.
    """

    leaves_splitting_open = False
    """Nobody named a splitting, so training may choose another than the kind's own. A saved recipe always names one."""

    def __post_init__(self) -> None:
        self._set("leaves_splitting_open", all(one is None for one in (self.splitting, self.pattern, self.like)))
        checks.check_choice("kind", self.kind, KINDS)
        traits = self.traits
        self._fill(
            special_tokens=traits.special_tokens,
            splitting=traits.splittings[0] if self.pattern is None else BY_PATTERN,
            byte_fallback=traits.byte_fallback,
            max_token_length=traits.max_token_length,
        )
        self._make_numbers_plain()
        self._set("special_tokens", checks.as_special_tokens(self.special_tokens))
        self._set("whole_tokens", checks.as_special_tokens(self.whole_tokens or (), "whole_tokens"))
        if self.chat_template == CHATML:
            self._set("chat_template", CHATML_TEMPLATE)
        self._set("replacements", checks.as_replacements(self.replacements))
        if not isinstance(self.like, BorrowedPipeline | None):
            self._set("like", BorrowedPipeline.from_dict(self.like))
        self._set("roles", _as_roles(self.roles, self.special_tokens))
        usual_template_fits = set(traits.template.split()) <= {"A", *self.special_tokens}
        self._fill(template=traits.template if usual_template_fits else "A")
        self._fill(pair_template=pair_template_for(str(self.template)))
        checks.check_recipe(self)

    @keywords_from(RecipeFields)
    def changed(self, **changes: Any) -> "Recipe":
        """A copy with some fields changed. What merely followed from a changed field is worked out again."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        checks.check_field_names(changes, values)
        usual = Recipe(kind=self.kind, vocab_size=checks.LARGEST_VOCABULARY)
        stale = set(_BY_KIND) if changes.get("kind", self.kind) != self.kind else set()
        if self.like is not None:
            stale -= self.like.part("fields").keys()
        if "special_tokens" in changes:
            stale.add("template")
        values |= {name: None for name in stale if values[name] == getattr(usual, name)}
        # A splitting and a pattern do the same job, so the one that is given replaces the other.
        if self.leaves_splitting_open or changes.get("pattern", self.pattern) != self.pattern:
            values["splitting"] = None
        if changes.get("splitting") not in (None, BY_PATTERN):
            values["pattern"] = None
        if self.roles == Roles.from_usual_names(self.special_tokens):
            values["roles"] = None
        if isinstance(roles := changes.get("roles", {}), Mapping) and values["roles"] is not None:
            changes["roles"] = {**self._roles_among(changes.get("special_tokens")), **roles}
        if "template" in changes or self.pair_template == pair_template_for(self.template):
            values["pair_template"] = None
        return Recipe(**values | changes)

    def to_dict(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **asdict(self), "like": self.like and self.like.to_dict()}

    @staticmethod
    def from_dict(saved: Mapping[str, Any]) -> "Recipe":
        values = dict(saved)
        if (version := values.pop("format_version", FORMAT_VERSION)) not in (1, 2, FORMAT_VERSION):
            raise RecipeError(f"This recipe has format version {version!r}. Upgrade Tokenizer Workbench to read it.")
        checks.check_field_names(values, [field.name for field in fields(Recipe)])
        if version != FORMAT_VERSION:  # then only phrases had to occur in three documents, and line ends were dropped
            kind = KINDS.get(str(values.get("kind")))
            values = ({"phrases_only": True} if kind and kind.phrases else {"min_documents": 1}) | values
            values.setdefault("plain_lines", True)
        return Recipe(**values)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        with new_file(path, overwrite=overwrite) as draft:
            draft.write_bytes(json_bytes(self.to_dict()))

    @staticmethod
    def load(path: PathLike) -> "Recipe":
        """Read a recipe file, or the recipe of a saved tokenizer's folder or ``workbench.json``."""
        file = Path(path) / "workbench.json" if Path(path).is_dir() else Path(path)
        try:
            return Recipe._from_file(file)
        except RecursionError:  # from the parser, or from a message that quotes a value
            raise RecipeError(f"The recipe {file} {NESTED_TOO_DEEPLY}. Correct it there.") from None

    @staticmethod
    def _from_file(file: Path) -> "Recipe":
        try:
            saved = json.loads(file.read_bytes())
        except OSError as error:
            raise RecipeError(f"Cannot read the recipe {file}: {error.strerror}. Check its name.") from error
        except ValueError as error:
            raise RecipeError(f"The recipe {file} is not valid JSON: {error}. Correct it there.") from error
        if isinstance(saved, dict):
            saved = saved.get("recipe", saved)
        if not isinstance(saved, dict):
            raise RecipeError(f'{file} holds no recipe. A recipe looks like {{"kind": "bpe", "vocab_size": 8000}}.')
        return Recipe.from_dict(saved)

    def _roles_among(self, special_tokens: object) -> dict[str, str | None]:
        """Without the roles whose token is gone, which the usual names may then fill."""
        if special_tokens is None:
            return asdict(self.roles)
        staying = checks.as_special_tokens(special_tokens)
        return {role: token for role, token in self.roles.assigned().items() if token in staying}

    def _make_numbers_plain(self) -> None:
        """A size may come from a NumPy array or a table, and a coverage of 1 must be saved as that of 1.0 is."""
        for name in ("vocab_size", "min_frequency", "min_documents", "max_token_length", "reserved"):
            if isinstance(value := getattr(self, name), Integral) and not isinstance(value, bool):
                self._set(name, int(value))
        coverage: object = self.character_coverage
        if isinstance(coverage, Real):
            self._set("character_coverage", float(coverage))

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _fill(self, **defaults: object) -> None:
        for name, default in defaults.items():
            if getattr(self, name) is None:
                self._set(name, default)


def _as_roles(given: object, special_tokens: tuple[str, ...]) -> Roles:
    if isinstance(given, Roles):
        return given
    chosen = {} if given is None else given
    if not isinstance(chosen, Mapping) or not set(chosen) <= set(USUAL_NAMES):
        raise RecipeError(Setting("roles"), f" is {given!r}. Map any of {listed(USUAL_NAMES)} to a special token.")
    return Roles(**{**Roles.from_usual_names(special_tokens).assigned(), **chosen})
