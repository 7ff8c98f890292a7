"""All the sizes of one run in a form that splits a short text at any of them in milliseconds.

Building a whole tokenizer takes up to a second. But a text can use only the entries that occur in it, so a model of
just those splits it in the same way.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from tokenizer_lib.internals import Json, from_json, json_of
from tokenizer_lib.recipe import Roles
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.training.assembly import reserved_pieces
from tokenizer_lib.training.ladder import Ladder


@dataclass(frozen=True)
class EverySize:
    stages: Json
    """The ``tokenizer.json`` that all sizes share, whose model has no entries."""
    roles: Roles
    reserved: tuple[str, ...]
    ids: dict[str, int]
    """Those of the largest size. Except in a Unigram, each smaller size is the start of them."""
    merges: dict[str, Sequence[str]]
    """The pair that makes each entry of a BPE."""
    scored: dict[int, dict[str, tuple[int, float]]]
    """For each size of a Unigram, the id and the score of each entry."""

    @staticmethod
    def of(ladder: Ladder, largest: Tokenizer, sizes: Sequence[int]) -> "EverySize":
        stages, scored = json_of(largest.library), {}
        model = stages["model"]
        if model["type"] == "Unigram":
            for size in sizes:
                entries = json_of(ladder.at(size).library.model)["vocab"]
                scored[size] = {piece: (place, score) for place, (piece, score) in enumerate(entries)}
        ids = {} if scored else model["vocab"]
        merges = {"".join(pair): pair for pair in model.get("merges", ())}
        stages["model"] = {key: value for key, value in model.items() if key not in ("vocab", "merges")}
        return EverySize(stages, largest.roles, reserved_pieces(ladder.recipe), ids, merges, scored)

    def pipeline(self) -> Tokenizer:
        """One that knows no piece, but cuts a text into the same words."""
        return self.narrowed(max(self.scored, default=0), ())[0]

    def pieces_in(self, words: Iterable[str]) -> set[str]:
        """The entries, of any size, that occur in these words of the pipeline's."""
        tables: list[Mapping[str, object]] = [self.ids, *self.scored.values()]
        longest = max(max(map(len, table), default=0) for table in tables)
        parts = {
            word[start:end]
            for word in set(words)
            for start in range(len(word))
            for end in range(start + 1, min(start + longest, len(word)) + 1)
        }
        if prefix := self.stages["model"].get("continuing_subword_prefix"):
            parts |= {prefix + part for part in parts}
        return {piece for table in tables for piece in table.keys() & parts}

    def narrowed(self, size: int, pieces: Iterable[str]) -> tuple[Tokenizer, list[int]]:
        """The tokenizer of that size with only these entries, and for each of its ids the id in the whole one."""
        model, wanted = dict(self.stages["model"]), {*self.reserved, *pieces}
        if scored := self.scored.get(size):
            kept = sorted((scored[piece][0], piece) for piece in wanted if piece in scored)
            model["vocab"] = [(piece, scored[piece][1]) for _, piece in kept]
        else:
            room = max(size, len(self.reserved))
            kept = sorted((self.ids[piece], piece) for piece in wanted if self.ids[piece] < room)
            model["vocab"] = {piece: place for place, (_, piece) in enumerate(kept)}
            if model["type"] == "BPE":
                model["merges"] = [self.merges[piece] for _, piece in kept if piece in self.merges]
        return Tokenizer(from_json({**self.stages, "model": model}), roles=self.roles), [real for real, _ in kept]
