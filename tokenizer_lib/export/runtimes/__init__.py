"""The programs that run tokenizers. An export is read back by one of them, and ``verify`` tries them all."""

from tokenizer_lib.export.runtimes.javascript import JAVASCRIPT
from tokenizer_lib.export.runtimes.libraries import OUR_LOADER, SENTENCEPIECE, TIKTOKEN, TOKENIZERS, TRANSFORMERS
from tokenizer_lib.export.runtimes.llama import LLAMA_CPP
from tokenizer_lib.export.runtimes.runtime import Loadable, Reader, Runtime

__all__ = [
    "JAVASCRIPT",
    "LLAMA_CPP",
    "OUR_LOADER",
    "SENTENCEPIECE",
    "TIKTOKEN",
    "TOKENIZERS",
    "TRANSFORMERS",
    "Loadable",
    "Reader",
    "Runtime",
]
