"""Each side's tokenizer: given or trained, shared or its own."""

import os
from dataclasses import dataclass
from typing import Any

from tokenizer_lib.errors import Message, PackError, Setting
from tokenizer_lib.packing.lines import AlignedFiles, TrainingText
from tokenizer_lib.packing.options import SIDES, USUAL, PackOptions, SideOptions
from tokenizer_lib.packing.special_tokens import USUAL_TOKENS, RowIds, missing_roles, row_ids, with_missing_tokens
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.checks import check_choice
from tokenizer_lib.recipe.kinds import KINDS, kinds_that
from tokenizer_lib.tokenizer import Tokenizer, load
from tokenizer_lib.tokenizer.saving import folder_files
from tokenizer_lib.tokenizer.spelling import BYTE_PIECES
from tokenizer_lib.training.train import train
from tokenizer_lib.wording import listed, settings_listed

_FOLDERS = {("src",): "tokenizer.encoder", ("tgt",): "tokenizer.decoder", ("src", "tgt"): "shared_tokenizer"}
_SIDE_TRAINING = ("kind", "vocab_size", "coverage")
_COMMON_TRAINING = ("byte_fallback", "min_documents", "split_digits", "merge_across_spaces")


@dataclass(frozen=True)
class Side:
    tokenizer: Tokenizer
    ids: RowIds
    dropout: float
    right_to_left: bool
    trained: bool
    folder: str
    """Where the tokenizer is saved, beside the shards."""
    model_file: str | None
    """NeMo's name for a SentencePiece model, which has the size that was asked for in it."""

    def files(self) -> dict[str, bytes]:
        files = {f"{self.folder}/{name}": content for name, content in folder_files(self.tokenizer).items()}
        if self.model_file and self.tokenizer.sentencepiece_model:
            files[self.model_file] = self.tokenizer.sentencepiece_model
        return files


class TokenizerPlan:
    """Building this opens the given tokenizers and checks the recipes, so that a mistake costs no waiting."""

    def __init__(self, options: PackOptions) -> None:
        self.notes: list[str] = []
        self._options = options
        both_given = options.tokenizer is not None and options.src_tokenizer is None and options.tgt_tokenizer is None
        groups = [("src", "tgt")] if options.shared_tokenizer or both_given else [("src",), ("tgt",)]
        self._sources = {sides: self._given(sides) or self._recipe(sides) for sides in groups}
        self._note_idle_training()

    def carry_out(self, aligned: AlignedFiles, progress: Progress) -> dict[str, Side]:
        made = {}
        for sides, source in self._sources.items():
            tokenizer = source if isinstance(source, Tokenizer) else self._train(sides, source, aligned, progress)
            model_file = f"{_FOLDERS[sides]}.{source.vocab_size}.{tokenizer.model_type.upper()}.model"
            for side in sides:
                made[side] = Side(
                    tokenizer,
                    row_ids(tokenizer),
                    dropout=self._dropout(side, tokenizer),
                    right_to_left=self._options.side(side).right_to_left,
                    trained=isinstance(source, Recipe),
                    folder=_FOLDERS[sides],
                    model_file=model_file if tokenizer.sentencepiece_model else None,
                )
        return made

    def _given(self, sides: tuple[str, ...]) -> Tokenizer | None:
        chosen = [self._options.side(side) for side in sides]
        sources = dict.fromkeys(side.tokenizer for side in chosen if side.tokenizer is not None)
        tokenizers = [_opened(source) for source in sources]
        if not tokenizers:
            return None
        tokenizer = tokenizers[0]
        if len(tokenizers) == 2 and tokenizer.library.to_str() != tokenizers[1].library.to_str():
            raise PackError(
                f"The tokenizer is to be shared, but two were given: {tokenizer.name} and {tokenizers[1].name}. "
                "Give one, or do not share."
            )
        if (missing := missing_roles(tokenizer)) and any(side.add_missing_tokens is not False for side in chosen):
            tokenizer = with_missing_tokens(tokenizer)
            added = [f"{getattr(tokenizer.roles, role)} (id {tokenizer.role_id(role)})" for role in missing]
            self.notes.append(
                f"Added {listed(added)} to {tokenizer.name}. Use its copy in {_FOLDERS[sides]}, "
                f"and give the model {tokenizer.highest_id + 1:,} embeddings."
            )
        row_ids(tokenizer)
        return tokenizer

    def _recipe(self, sides: tuple[str, ...]) -> Recipe:
        chosen = [self._options.side(side) for side in sides]
        kind, size, coverage = (self._agreed(name, chosen) for name in _SIDE_TRAINING)
        kind, size = kind or USUAL["kind"], size or USUAL["vocab_size"]
        check_choice("kind", kind, KINDS)
        traits = KINDS[kind]
        # No text is lost, as far as the kind and the size allow.
        fields: dict[str, Any] = {
            "byte_fallback": traits.byte_fallback and size > len(BYTE_PIECES) + len(traits.special_tokens),
            "min_documents": 1 if traits.model == "WordLevel" else Recipe.min_documents,
        }
        fields |= {name: value for name in _COMMON_TRAINING if (value := getattr(self._options, name)) is not None}
        if traits.byte_level:  # It spells everything in bytes already, and has no pad of its own.
            fields |= {"byte_fallback": False, "special_tokens": tuple(USUAL_TOKENS.values())}
        return Recipe(kind=kind, vocab_size=size, character_coverage=coverage or USUAL["coverage"], **fields)

    def _agreed(self, name: str, chosen: list[SideOptions]) -> Any:
        values = list(dict.fromkeys(value for side in chosen if (value := getattr(side, name)) is not None))
        if len(values) > 1:
            self.notes.append(
                Message(
                    "The shared tokenizer takes the source's ", Setting(name), f", {values[0]}, and not {values[1]}."
                )
            )
        return values[0] if values else None

    def _note_idle_training(self) -> None:
        given = [side for sides, source in self._sources.items() if isinstance(source, Tokenizer) for side in sides]
        names = [f"{side}_{name}" for side in given for name in _SIDE_TRAINING]
        names += [*_SIDE_TRAINING, *_COMMON_TRAINING] if len(given) == len(SIDES) else []
        if idle := [name for name in names if name in self._options.changed_values()]:
            self.notes.append(
                Message("A tokenizer that is given is used as it is, so ", settings_listed(idle), " had no effect.")
            )

    def _train(self, sides: tuple[str, ...], recipe: Recipe, aligned: AlignedFiles, progress: Progress) -> Tokenizer:
        name = SIDES[sides[0]] if len(sides) == 1 else "shared"
        text = TrainingText(aligned, sides)
        if not any(map(str.strip, text)):
            files = listed([aligned.files[side].name for side in sides], "or")
            raise PackError(f"There is no text in {files} to train a tokenizer on. Give one sentence a line.")

        def report(step: Step) -> None:
            progress(step._replace(stage=f"Training the {name} tokenizer ({step.stage.lower()})"))

        tokenizer = train(text, recipe=recipe, progress=report).replace(name=name)
        self.notes += [Message(f"{name.capitalize()} tokenizer: ", note) for note in tokenizer.provenance.notes]
        return tokenizer

    def _dropout(self, side: str, tokenizer: Tokenizer) -> float:
        asked = self._options.side(side).dropout
        if tokenizer.traits.sampling == "dropout":
            return float(asked or USUAL["dropout"])
        if asked:
            able = kinds_that(lambda kind: kind.sampling == "dropout")
            self.notes.append(f"The {SIDES[side]} has no dropout: that needs {able}, and it has {tokenizer.kind}.")
        return 0.0


def _opened(source: object) -> Tokenizer:
    if isinstance(source, Tokenizer):
        return source
    if not isinstance(source, str | os.PathLike):
        raise PackError(f"A {type(source).__name__} is no tokenizer here. Give a file, a folder or a Hub id.")
    return load(source)
