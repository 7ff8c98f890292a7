"""The formats that a tokenizer already has inside it."""

from tokenizer_lib.export.formats.format import EXAMPLE, Format, literal
from tokenizer_lib.export.runtimes import SENTENCEPIECE, TOKENIZERS, TRANSFORMERS
from tokenizer_lib.export.runtimes.javascript import javascript_snippet
from tokenizer_lib.hub.tokenizer_files import SENTENCEPIECE_FILES
from tokenizer_lib.recipe.kinds import ModelType, kind_of_file
from tokenizer_lib.tokenizer import Tokenizer, saving

_ONLY_A_TWIN = (
    "Its tokenizer.json is a conversion of the .model, and may break a tie or normalise a rare character otherwise."
)


class TransformersFolder(Format):
    name, title, runtimes = "transformers", "A transformers folder", (TRANSFORMERS,)
    file_names = tuple(sorted(saving.FOLDER_FILES))
    holds_template = always_written = True
    class_name = "AutoTokenizer"

    def files(self, tokenizer: Tokenizer) -> dict[str, bytes]:
        return saving.folder_files(tokenizer)

    def snippet(self, tokenizer: Tokenizer, place: str) -> str:
        return (
            "# pip install transformers\n"
            f"from transformers import {self.class_name}\n\n"
            f"tokenizer = {self.class_name}.from_pretrained({literal(place)})\n"
            f'ids = tokenizer({EXAMPLE})["input_ids"]\n'
        )

    def javascript(self, tokenizer: Tokenizer, place: str) -> str:
        return javascript_snippet(tokenizer, f"{place}/tokenizer.json")

    def known_limits(self, tokenizer: Tokenizer) -> list[str]:
        return TokenizerJson().known_limits(tokenizer)

    def notes(self, tokenizer: Tokenizer) -> list[str]:
        note = saving.saved_class(tokenizer).note
        return [note] if note else []


class TokenizerJson(Format):
    name, title, runtimes = "json", "tokenizer.json alone", (TOKENIZERS,)
    file_names = ("tokenizer.json",)
    holds_template = always_written = True

    def files(self, tokenizer: Tokenizer) -> dict[str, bytes]:
        return {"tokenizer.json": saving.tokenizer_json(tokenizer)}

    def snippet(self, tokenizer: Tokenizer, place: str) -> str:
        return (
            "# pip install tokenizers\n"
            "from tokenizers import Tokenizer\n\n"
            f"tokenizer = Tokenizer.from_file({literal(place)})\n"
            'if hasattr(tokenizer, "compile"):  # since version 1.0\n'
            "    tokenizer = tokenizer.compile()\n"
            f"ids = tokenizer.encode({EXAMPLE}).ids\n"
        )

    def javascript(self, tokenizer: Tokenizer, place: str) -> str:
        return javascript_snippet(tokenizer, place)

    def known_limits(self, tokenizer: Tokenizer) -> list[str]:
        return [] if tokenizer.sentencepiece_model is None else [_ONLY_A_TWIN]


class SentencePieceModel(Format):
    name, title, runtimes = "sentencepiece", "A SentencePiece .model", (SENTENCEPIECE,)
    file_names = ("tokenizer.model",)

    def refusal(self, tokenizer: Tokenizer) -> str | None:
        if tokenizer.sentencepiece_model is not None:
            return None
        if copy := next((name for name in SENTENCEPIECE_FILES if name in tokenizer.copied_files), None):
            return f"Its {copy} may give other ids than it does. A transformers folder holds that file as it came."
        model: ModelType = "Unigram" if tokenizer.model_type == "Unigram" else "BPE"
        kind = kind_of_file(model, byte_level=False, sentencepiece=True).name
        return (
            f"It holds only what SentencePiece trained, and this tokenizer is {tokenizer.kind}. "
            f"For a .model, train a {kind} tokenizer."
        )

    def files(self, tokenizer: Tokenizer) -> dict[str, bytes]:
        return {"tokenizer.model": tokenizer.sentencepiece_model or b""}

    def snippet(self, tokenizer: Tokenizer, place: str) -> str:
        return (
            "# pip install sentencepiece\n"
            "import sentencepiece\n\n"
            f"tokenizer = sentencepiece.SentencePieceProcessor(model_file={literal(place)})\n"
            f"ids = tokenizer.encode({EXAMPLE})\n"
        )

    def notes(self, tokenizer: Tokenizer) -> list[str]:
        return [*super().notes(tokenizer), "SentencePiece reads special tokens in a text as ordinary text."]
