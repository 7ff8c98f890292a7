"""A GGUF file with a vocabulary and no weights."""

import shlex

from tokenizer_lib.export.formats.format import EXAMPLE, Format
from tokenizer_lib.export.gguf.fitting import fit_of, gguf_refusal
from tokenizer_lib.export.gguf.vocabulary import vocabulary_file
from tokenizer_lib.export.runtimes import LLAMA_CPP, OUR_LOADER
from tokenizer_lib.tokenizer import Tokenizer

_NO_END = "It has no EOS token, so llama.cpp will take an ordinary entry for the end of a text."


class GgufVocabulary(Format):
    name, title, runtimes = "gguf", "A GGUF vocabulary", (LLAMA_CPP, OUR_LOADER)
    file_names = ("vocab.gguf",)
    holds_template = always_written = True

    def refusal(self, tokenizer: Tokenizer) -> str | None:
        return gguf_refusal(tokenizer)

    def files(self, tokenizer: Tokenizer) -> dict[str, bytes]:
        return {"vocab.gguf": vocabulary_file(tokenizer)}

    def snippet(self, tokenizer: Tokenizer, place: str) -> str:
        return f"llama-tokenize --model {shlex.quote(place)} --prompt {EXAMPLE}\n"

    def known_limits(self, tokenizer: Tokenizer) -> list[str]:
        return [] if self.refusal(tokenizer) else list(fit_of(tokenizer).limits)

    def notes(self, tokenizer: Tokenizer) -> list[str]:
        has_end = tokenizer.roles.eos or tokenizer.model_type == "WordPiece"
        return [*self.known_limits(tokenizer), *([] if has_end else [_NO_END])]
