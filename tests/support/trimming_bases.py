"""Small bases of every family that know several scripts, and each one trimmed for English."""

import functools
import json

from tokenizers import Tokenizer as LibraryTokenizer

import tokenizer_lib as tl
from tests.support.extension_bases import TRAINED_KINDS, prose

BASES = (*TRAINED_KINDS, "plain-unigram")
SENTENCES = tl.aligned_sample()


def english():
    return prose()[:200]


@functools.cache
def many_scripts(kind):
    if kind == "plain-unigram":  # as XLM-R: no bytes to fall back on
        content = json.loads(many_scripts("unigram").library.to_str())
        model = content["model"]
        model |= {"byte_fallback": False, "vocab": [entry for entry in model["vocab"] if entry[0][:3] != "<0x"]}
        return tl.Tokenizer(LibraryTokenizer.from_str(json.dumps(content)), name=kind)
    others = [text for language in ("Russian", "Hindi", "German") for text in SENTENCES[language]]
    return tl.train([*prose(), *others * 3], kind=kind, vocab_size=1500)


def size_for(kind):
    return many_scripts(kind).vocab_size // 2


@functools.cache
def trimmed(kind):
    return tl.trim(many_scripts(kind), english(), size_for(kind))
