"""The runtimes in this process. Each runs the very lines that the user is given, which checks those too."""

from typing import Any

from tokenizer_lib.analysis.compare.changed_parts import changed_stages
from tokenizer_lib.export.runtimes.runtime import Loadable, Reader, Runtime, Wrapped
from tokenizer_lib.tokenizer import Tokenizer, load, saving
from tokenizer_lib.tokenizer.model_class import quiet_transformers
from tokenizer_lib.tokenizer.transformers_config import ROLE_SETTINGS, chat_templates, extra_tokens, named_tokens

_ATTRIBUTES = (
    "model_max_length",
    "model_input_names",
    "padding_side",
    "truncation_side",
    "clean_up_tokenization_spaces",
    "split_special_tokens",
)


class _Library(Reader):
    def __init__(self, loadable: Loadable) -> None:
        quiet_transformers()
        names: dict[str, Any] = {}
        exec(loadable.snippet, names)  # the lines are ours, with every value a literal
        self.tokenizer, self.loaded = loadable.tokenizer, names["tokenizer"]


class _Tokenizers(_Library):
    def encode(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self.loaded.encode_batch_fast(texts, add_special_tokens=False)]

    def wrapped(self, texts: list[str]) -> Wrapped:
        encoding = self.loaded.encode(*texts)
        return encoding.ids, encoding.type_ids

    def vocabulary(self) -> dict[str, int]:
        return dict(self.loaded.get_vocab())


class _Transformers(_Library):
    def encode(self, texts: list[str]) -> list[list[int]]:
        return list(self.loaded(texts, add_special_tokens=False, verbose=False)["input_ids"])

    def wrapped(self, texts: list[str]) -> Wrapped:
        inputs = self.loaded(*texts, return_token_type_ids=True, verbose=False)
        return inputs["input_ids"], inputs["token_type_ids"]

    def vocabulary(self) -> dict[str, int]:
        return dict(self.loaded.get_vocab())

    def changed_settings(self) -> list[str]:
        tokenizer, loaded, config = self.tokenizer, self.loaded, self.tokenizer.config
        expected = {name: config[name] for name in _ATTRIBUTES if config.get(name) is not None}
        meant = saving.transformers_config(tokenizer, saving.saved_class(tokenizer))
        expected |= {name: meant[name] for name in sorted(ROLE_SETTINGS) if meant.get(name)}
        expected |= named_tokens(config)
        same = {name: getattr(loaded, name, None) == value for name, value in expected.items()}
        same["extra special tokens"] = set(extra_tokens(config)) <= set(loaded.all_special_tokens)
        same["chat templates"] = chat_templates(config) == chat_templates({"chat_template": loaded.chat_template})
        same["processor_class"] = config.get("processor_class") == loaded.init_kwargs.get("processor_class")
        return [name for name, is_same in same.items() if not is_same]

    def cause(self) -> str | None:
        return rebuilt_stages(self.tokenizer, self.loaded)


def rebuilt_stages(tokenizer: Tokenizer, loaded: Any) -> str | None:
    """What a class of ``transformers`` put in place of the tokenizer's own stages."""
    name = type(loaded).__name__
    if not hasattr(loaded, "backend_tokenizer"):
        return f"The class {name} does not read tokenizer.json."
    changes = changed_stages(tokenizer, load(loaded.backend_tokenizer))
    said = "; ".join(f"{change.part} {change.new} instead of {change.old}" for change in changes)
    return f"The class {name} builds its own pipeline: {said}." if said else None


class _SentencePiece(_Library):
    def encode(self, texts: list[str]) -> list[list[int]]:
        return list(self.loaded.encode(texts, num_threads=1))

    def vocabulary(self) -> dict[str, int]:
        return {self.loaded.id_to_piece(token_id): token_id for token_id in range(len(self.loaded))}


class _Tiktoken(_Library):
    def encode(self, texts: list[str]) -> list[list[int]]:
        return [self.loaded.encode(text, allowed_special="all") for text in texts]


class _OurLoader(Reader):
    def __init__(self, loadable: Loadable) -> None:
        self.loaded = load(loadable.place)

    def encode(self, texts: list[str]) -> list[list[int]]:
        return self.loaded.encode_batch(texts, add_special_tokens=False)

    def wrapped(self, texts: list[str]) -> Wrapped | None:
        return None if texts[1:] else (self.loaded.encode(*texts), None)


TOKENIZERS = Runtime("tokenizers", _Tokenizers)
TRANSFORMERS = Runtime("transformers", _Transformers)
SENTENCEPIECE = Runtime("sentencepiece", _SentencePiece, matches_special_tokens=False)
TIKTOKEN = Runtime("tiktoken", _Tiktoken)
OUR_LOADER = Runtime("Tokenizer Workbench's own loader", _OurLoader)
