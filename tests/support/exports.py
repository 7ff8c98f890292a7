"""Tokenizers from presets, and the libraries that exports are meant for."""

import functools

import tokenizer_lib as tl
from tests.support.small import prose, small
from tokenizer_lib.recipe import KINDS


@functools.cache
def made(name):
    """A small tokenizer of a kind or from a preset. Do not change it: tests share it."""
    return small(name) if name in KINDS else tl.train(prose(), preset=name, vocab_size=600)


def auto_tokenizer(tokenizer, folder):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(tokenizer.save(folder))


def run_snippet(snippet):
    names = {}
    exec(snippet, names)
    return names
