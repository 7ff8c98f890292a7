"""Where a tokenizer came from: the content of ``workbench.json``. It holds no corpus text and no path."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.hub.names import HubId
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.version import __version__

FORMAT_VERSION = 3
READING_VERSION = 2
"""Raised when a file gives other documents than before, and so has another fingerprint."""
MODEL_ENCODES = "model_encodes"
"""The key that says whether the folder's ``tokenizer.model`` does the encoding, or is only a copy."""


class ChoiceNote(str):
    """A note on what was chosen for the user. It is not saved, so that naming the same choice gives the same files."""

    __slots__ = ()


def model_encodes(saved: Mapping[str, Any]) -> bool:
    """Before version 3 the version said so: 1 for yes and 2 for no."""
    return bool(saved.get(MODEL_ENCODES, saved.get("format_version") == 1))


@dataclass(frozen=True, kw_only=True)
class Provenance:
    recipe: Recipe | None = None
    engine: str | None = None
    corpus: Mapping[str, Any] | None = None
    """The fingerprint of the whole corpus, held-out part included."""
    holdout: Mapping[str, Any] | None = None
    """The rule that chose the held-out part; None if the tokenizer learnt from everything."""
    parity: Mapping[str, Any] | None = None
    """The fingerprint of the aligned lines that decided which language got each merge."""
    reading_version: int = READING_VERSION
    """That of the readers through which it got its corpus."""
    from_few_lines: bool = False
    """Its corpus, or its base's, was too short for ``min_documents`` to apply, so any word of it may be an entry."""
    hub_repo: str | None = None
    hub_commit: str | None = None
    hub_subfolder: str | None = None
    model_type: str | None = None
    """The ``model_type`` of the ``config.json`` that it came with, which can force a tokenizer class on it."""
    base: Mapping[str, Any] | None = None
    """The tokenizer that this one was extended or trimmed from."""
    new_token_parts: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    """For each id that extension added, the old ids that spell it."""
    old_ids: tuple[int, ...] = ()
    """For a trimmed one: ``old_ids[i]`` is the id that entry ``i`` had in the base."""
    baked_lengths: tuple[str, ...] = ()
    """Which of padding and truncation the loaded file had switched on. Loading clears both, so this is not saved."""
    baked_dropout: float | None = None
    """The BPE dropout that the loaded file had. Loading switches it off, so this is not saved either."""
    scores: Mapping[str, Any] | None = None
    """Its numbers on the held-out part, such as ``bytes_per_token``, for the card of a later push."""
    notes: tuple[str, ...] = ()
    """What its maker should know, such as why it is smaller than was asked for, or what loading had to guess."""

    @property
    def kind(self) -> str | None:
        """The kind that it was trained as, or that its base had. Files of different kinds can look alike."""
        return self.recipe.kind if self.recipe else (self.base or {}).get("kind")

    @property
    def opening_notes(self) -> tuple[str, ...]:
        """What to tell whoever opens it. The notes of a run were shown when it was trained or extended."""
        return () if self.recipe or self.base else self.notes

    def hub_name(self, revision: str | None = None) -> str | None:
        """What ``load`` takes to fetch it again."""
        return str(HubId(self.hub_repo, revision, self.hub_subfolder)) if self.hub_repo else None

    def to_dict(self) -> dict[str, Any]:
        libraries = {name: version(name) for name in ("tokenizers", "sentencepiece")}
        return {
            "format_version": FORMAT_VERSION,
            "recipe": self.recipe and self.recipe.to_dict(),
            "engine": self.engine,
            "corpus": self.corpus and dict(self.corpus),
            "holdout": self.holdout and dict(self.holdout),
            **({"parity": dict(self.parity)} if self.parity else {}),
            **({"reading_version": self.reading_version} if self.corpus else {}),
            "from_few_lines": self.from_few_lines,
            "scores": self.scores and dict(self.scores),
            "hub_repo": self.hub_repo,
            "hub_commit": self.hub_commit,
            "hub_subfolder": self.hub_subfolder,
            "model_type": self.model_type,
            "base": self.base and dict(self.base),
            "new_token_parts": {str(new_id): list(parts) for new_id, parts in self.new_token_parts.items()},
            **({"old_ids": list(self.old_ids)} if self.old_ids else {}),
            "notes": [note for note in self.notes if not isinstance(note, ChoiceNote)],
            "versions": {"tokenizer-workbench": __version__, **libraries},
        }

    @staticmethod
    def from_dict(saved: Mapping[str, Any]) -> "Provenance":
        if saved.get("format_version") not in (1, 2, FORMAT_VERSION):
            raise TokenizerError(
                f"Its workbench.json has format version {saved.get('format_version')!r}. "
                "Upgrade Tokenizer Workbench to open it."
            )
        table_names = ("corpus", "holdout", "parity", "scores", "base")
        tables = {name: dict(saved[name]) for name in table_names if saved.get(name)}
        text_names = ("engine", "hub_repo", "hub_commit", "hub_subfolder", "model_type")
        texts = {name: str(saved[name]) for name in text_names if saved.get(name)}
        known: dict[str, Any] = {**tables, **texts}
        return Provenance(
            recipe=Recipe.from_dict(saved["recipe"]) if saved.get("recipe") else None,
            new_token_parts={
                int(new_id): tuple(map(int, parts)) for new_id, parts in saved.get("new_token_parts", {}).items()
            },
            reading_version=int(saved.get("reading_version", 1 if saved.get("corpus") else READING_VERSION)),
            from_few_lines=bool(saved.get("from_few_lines")),
            old_ids=tuple(map(int, saved.get("old_ids", ()))),
            notes=tuple(map(str, saved.get("notes", ()))),
            **known,
        )
