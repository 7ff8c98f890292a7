"""The files of BERT and GPT-2. They hold a vocabulary and nothing else, so the snippet rebuilds the other stages."""

import json

from tokenizer_lib.export.formats.format import (
    EXAMPLE,
    Format,
    literal,
    needs_byte_level_bpe,
    needs_wordpiece,
    whole_word_entries,
    whole_word_refusal,
)
from tokenizer_lib.export.formats.pipeline_source import pipeline_source, unspeakable_step
from tokenizer_lib.export.runtimes import TOKENIZERS
from tokenizer_lib.files import json_bytes
from tokenizer_lib.hub.tokenizer_files import PIPELINE_FILE, PIPELINE_VERSION
from tokenizer_lib.tokenizer import Tokenizer, saving
from tokenizer_lib.tokenizer.entries import pieces_by_id
from tokenizer_lib.tokenizer.model_class import untried_class
from tokenizer_lib.tokenizer.model_tables import bpe_merges

_HEADER = "#version"


class _VocabularyFiles(Format):
    runtimes = (TOKENIZERS,)

    def companions(self, tokenizer: Tokenizer) -> dict[str, bytes]:
        pipeline = json.loads(saving.tokenizer_json(tokenizer))
        pipeline["model"] = {name: part for name, part in pipeline["model"].items() if name not in ("vocab", "merges")}
        config = saving.transformers_config(tokenizer, untried_class(tokenizer))
        saved = {"format_version": PIPELINE_VERSION, "tokenizer": pipeline, "config": config}
        return {PIPELINE_FILE: json_bytes(saved)}

    def notes(self, tokenizer: Tokenizer) -> list[str]:
        rest = "Only the vocabulary is stored. Other code gives these ids only with the same pipeline as these lines."
        return [rest, *super().notes(tokenizer)]

    def _pipeline_refusal(self, tokenizer: Tokenizer) -> str | None:
        step = unspeakable_step(tokenizer)
        return step and f"It holds only a vocabulary, and this tokenizer's ids also depend on its {step} step."

    def _snippet(self, tokenizer: Tokenizer, model_source: str) -> str:
        install = '# pip install "tokenizers<1"  # version 1.0 builds a pipeline in another way\n'
        return install + pipeline_source(tokenizer, model_source) + f"ids = tokenizer.encode({EXAMPLE}).ids\n"


class VocabTxt(_VocabularyFiles):
    name, title = "vocab", "vocab.txt"
    file_names = ("vocab.txt",)

    def refusal(self, tokenizer: Tokenizer) -> str | None:
        if reason := needs_wordpiece(tokenizer):
            return reason
        pieces = pieces_by_id(tokenizer)
        if max(pieces) >= len(pieces):
            return "An entry's id is its line number, and this tokenizer's ids have gaps."
        if broken := next((piece for piece in pieces.values() if "\n" in piece or piece != piece.rstrip()), None):
            return f"It holds one entry a line, and the entry {broken!r} has a line end or ends in a space."
        return self._pipeline_refusal(tokenizer)

    def files(self, tokenizer: Tokenizer) -> dict[str, bytes]:
        return {"vocab.txt": "".join(piece + "\n" for piece in pieces_by_id(tokenizer).values()).encode()}

    def snippet(self, tokenizer: Tokenizer, place: str) -> str:
        model = tokenizer.library.model
        usual = {"unk_token": None, "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
        settings = [f"{name}={literal(getattr(model, name))}" for name in usual if getattr(model, name) != usual[name]]
        return self._snippet(tokenizer, f"models.WordPiece.from_file({', '.join([literal(place), *settings])})")


class VocabAndMerges(_VocabularyFiles):
    name, title = "merges", "vocab.json and merges.txt"
    file_names = ("vocab.json", "merges.txt")

    def refusal(self, tokenizer: Tokenizer) -> str | None:
        if reason := needs_byte_level_bpe(tokenizer):
            return reason
        if any(left.startswith(_HEADER) for left, _ in bpe_merges(tokenizer).ranks):
            return f"One merge starts with {_HEADER}, and readers of merges.txt skip such a line as its header."
        unreached = whole_word_refusal(tokenizer, whole_word_entries(tokenizer), "which merges.txt can never reach")
        return unreached or self._pipeline_refusal(tokenizer)

    def files(self, tokenizer: Tokenizer) -> dict[str, bytes]:
        merges = "".join(f"{left} {right}\n" for left, right in bpe_merges(tokenizer).ranks)
        return {
            "vocab.json": json_bytes(tokenizer.get_vocab()),
            "merges.txt": f"{_HEADER}: 0.2\n{merges}".encode(),
        }

    def snippet(self, tokenizer: Tokenizer, place: str) -> str:
        model = tokenizer.library.model
        names = ("unk_token", "continuing_subword_prefix", "end_of_word_suffix", "fuse_unk", "ignore_merges")
        arguments = [literal(f"{place}/{name}") for name in self.file_names]
        arguments += [f"{name}={literal(getattr(model, name))}" for name in names if getattr(model, name)]
        return self._snippet(tokenizer, f"models.BPE.from_file({', '.join(arguments)})")
