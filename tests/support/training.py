"""Small corpora, and every way to train."""

import functools

import pytest

import tokenizer_lib as tl
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.tokenizer.saving import folder_files

SENTENCEPIECE_KINDS = [name for name, kind in KINDS.items() if kind.sentencepiece]
OWN_KINDS = [kind for kind in KINDS if kind not in SENTENCEPIECE_KINDS]
FROM_COUNTS = [name for name, kind in KINDS.items() if kind.learns_from_counts]
LOSING_TEXT = [name for name, kind in KINDS.items() if not (kind.byte_level or kind.byte_fallback)]
BYTE_LEVEL_KINDS = [name for name, kind in KINDS.items() if kind.byte_level]
PHRASE_KINDS = [name for name, kind in KINDS.items() if kind.phrases]
BASELINES = [name for name, kind in KINDS.items() if kind.baseline]
WAYS = [{"kind": kind} for kind in KINDS]
WAYS += [{"kind": name, "engine": engine} for name, kind in KINDS.items() for engine in kind.engines[1:]]


def ways(*, without=()):
    """Run a test for every kind on every engine. ``way`` is the arguments of ``train`` that pick one."""
    chosen = [way for way in WAYS if way["kind"] not in without]
    return pytest.mark.parametrize("way", chosen, ids=lambda way: "/".join(way.values()))


@functools.cache
def manual(characters=30_000, skip=0):
    """ASCII lines of the Python manual."""
    text = "\n".join(line for line in tl.sample_corpus("manual") if line.isascii())
    return tuple(text[skip : skip + characters].split("\n"))


@functools.cache
def trained(**arguments):
    return tl.train(manual(), **{"vocab_size": 600, **arguments})


def round_trip(tokenizer, text):
    return tokenizer.decode(tokenizer.encode(text, add_special_tokens=False, special_as_text=True))


def learnt_pieces(tokenizer):
    """The text of each entry that is neither special nor a byte piece, without WordPiece's mark."""
    reserved = len(tokenizer.special_tokens) + 256 * tokenizer.provenance.recipe.byte_fallback
    pieces = list(tokenizer.get_vocab())[reserved:]
    return [piece.removeprefix("##") for piece in pieces] if tokenizer.kind == "wordpiece" else pieces


def same_files(one, other):
    return folder_files(one) == folder_files(other)
