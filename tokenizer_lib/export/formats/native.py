"""The formats that a tokenizer already has inside it."""

from typing import Any

from tokenizer_lib.export.formats.format import EXAMPLE, Format, literal
from tokenizer_lib.hub.tokenizer_files import SENTENCEPIECE_FILES
from tokenizer_lib.recipe.kinds import ModelType, kind_of_file
from tokenizer_lib.tokenizer import Tokenizer, saving
from tokenizer_lib.tokenizer.transformers_config import ROLE_SETTINGS, chat_templates, extra_tokens, named_tokens

_ATTRIBUTES = (
    "model_max_length",
    "model_input_names",
    "padding_side",
    "truncation_side",
    "clean_up_tokenization_spaces",
    "split_special_tokens",
)


class TransformersFolder(Format):
    name, title, library = "transformers", "A transformers folder", "transformers"
    file_names = tuple(sorted(saving.FOLDER_FILES))
    holds_template = always_written = True
    class_name = "AutoTokenizer"

    def files(self, tokenizer: Tokenizer) -> dict[str, bytes]:
        return saving.folder_files(tokenizer)

    def snippet(self, tokenizer: Tokenizer, place: str) -> str:
        return (
            f"from transformers import {self.class_name}\n\n"
            f"tokenizer = {self.class_name}.from_pretrained({literal(place)})\n"
            f'ids = tokenizer({EXAMPLE})["input_ids"]\n'
        )

    def encode(self, loaded: Any, texts: list[str]) -> list[list[int]]:
        return list(loaded(texts, add_special_tokens=False, verbose=False)["input_ids"])

    def wrapped(self, loaded: Any, *texts: str) -> tuple[list[int], list[int]]:
        inputs = loaded(*texts, return_token_type_ids=True, verbose=False)
        return inputs["input_ids"], inputs["token_type_ids"]

    def vocabulary(self, loaded: Any) -> dict[str, int]:
        return dict(loaded.get_vocab())

    def changed_settings(self, tokenizer: Tokenizer, loaded: Any) -> list[str]:
        config = tokenizer.config
        expected = {name: config[name] for name in _ATTRIBUTES if config.get(name) is not None}
        meant = saving.transformers_config(tokenizer, saving.saved_class(tokenizer))
        expected |= {name: meant[name] for name in sorted(ROLE_SETTINGS) if meant.get(name)}
        expected |= named_tokens(config)
        same = {name: getattr(loaded, name, None) == value for name, value in expected.items()}
        same["extra special tokens"] = set(extra_tokens(config)) <= set(loaded.all_special_tokens)
        same["chat templates"] = chat_templates(config) == chat_templates({"chat_template": loaded.chat_template})
        same["processor_class"] = config.get("processor_class") == loaded.init_kwargs.get("processor_class")
        return [name for name, is_same in same.items() if not is_same]

    def notes(self, tokenizer: Tokenizer) -> list[str]:
        note = saving.saved_class(tokenizer).note
        return [note] if note else []


class ReadByTokenizers(Format):
    library = "tokenizers"

    def encode(self, loaded: Any, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in loaded.encode_batch_fast(texts, add_special_tokens=False)]

    def wrapped(self, loaded: Any, *texts: str) -> tuple[list[int], list[int]]:
        encoding = loaded.encode(*texts)
        return encoding.ids, encoding.type_ids

    def vocabulary(self, loaded: Any) -> dict[str, int]:
        return dict(loaded.get_vocab())


class TokenizerJson(ReadByTokenizers):
    name, title = "json", "tokenizer.json alone"
    file_names = ("tokenizer.json",)
    holds_template = always_written = True

    def files(self, tokenizer: Tokenizer) -> dict[str, bytes]:
        return {"tokenizer.json": saving.tokenizer_json(tokenizer)}

    def snippet(self, tokenizer: Tokenizer, place: str) -> str:
        return (
            "from tokenizers import Tokenizer\n\n"
            f"tokenizer = Tokenizer.from_file({literal(place)})\n"
            f"ids = tokenizer.encode({EXAMPLE}).ids\n"
        )


class SentencePieceModel(Format):
    name, title, library = "sentencepiece", "A SentencePiece .model", "sentencepiece"
    file_names = ("tokenizer.model",)
    matches_special_tokens = False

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
            "import sentencepiece\n\n"
            f"tokenizer = sentencepiece.SentencePieceProcessor(model_file={literal(place)})\n"
            f"ids = tokenizer.encode({EXAMPLE})\n"
        )

    def encode(self, loaded: Any, texts: list[str]) -> list[list[int]]:
        return list(loaded.encode(texts, num_threads=1))

    def vocabulary(self, loaded: Any) -> dict[str, int]:
        return {loaded.id_to_piece(token_id): token_id for token_id in range(len(loaded))}

    def notes(self, tokenizer: Tokenizer) -> list[str]:
        return [*super().notes(tokenizer), "SentencePiece reads special tokens in a text as ordinary text."]
