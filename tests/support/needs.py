"""What some tests need. On a user's machine a missing part skips the test; in CI it fails."""

import functools
import os
from pathlib import Path

import pytest

import tokenizer_lib as tl

ROOT = Path(__file__).parents[2]
SHARED_DATA = ROOT.parent / "shared" / "data"

GPT2 = "openai-community/gpt2"
BERT = "google-bert/bert-base-uncased"
ROBERTA = "FacebookAI/roberta-base"
XLMR = "FacebookAI/xlm-roberta-base"
T5 = "google-t5/t5-small"
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"


def missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def shared_file(name):
    if not (SHARED_DATA / name).exists():
        missing(f"needs the public corpus ../shared/data/{name}")
    return SHARED_DATA / name


def shared_lines(name):
    return shared_file(name).read_text(encoding="utf-8").removesuffix("\n").split("\n")


@functools.cache
def pretrained(repo):
    """A real tokenizer from the Hub. Do not change it: tests share it."""
    try:
        return tl.load(repo)
    except tl.HubError as error:
        missing(f"needs the Hub: {error}")


def needs_torch():
    try:
        import torch
    except ImportError:
        missing("needs PyTorch")
    return torch
