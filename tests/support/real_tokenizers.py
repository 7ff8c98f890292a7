"""Today's tokenizers as their makers publish them, fetched once by ../shared/get-tokenizers."""

import functools
import hashlib
import shutil
import subprocess
import sys

from filelock import FileLock

import tokenizer_lib as tl
from tests.support.needs import ROOT, missing

SHARED = ROOT.parent / "shared"
FOLDER = ROOT / "build" / "real-tokenizers"

FILES = {
    "cl100k": "cl100k_base.tiktoken",
    "o200k": "o200k_base.tiktoken",
    "llama3": "llama3/tokenizer.model",
    "tekken": "tekken/tekken.json",
    "llama2": "llama2.model",
    "mistral": "mistral.model.v3",
    "gemma3": "gemma3.model",
    "qwen3": "qwen3",
}


@functools.cache
def _fetch():
    """Returns why the files cannot be had, if they cannot."""
    if not (SHARED / "get-tokenizers").exists():
        return "needs ../shared/get-tokenizers"
    FOLDER.mkdir(parents=True, exist_ok=True)
    with FileLock(FOLDER / "lock"):  # several test processes may ask at once
        done = subprocess.run([sys.executable, SHARED / "get-tokenizers", FOLDER], capture_output=True, text=True)
    return f"needs pip, npm and their registries: {done.stderr[-300:]}" if done.returncode else None


def real_file(name):
    if reason := _fetch():
        missing(reason)
    return FOLDER / FILES[name]


@functools.cache
def real(name):
    """Do not change it: tests share it."""
    return tl.load(real_file(name))


def fill_tiktoken_cache(folder):
    """With TIKTOKEN_CACHE_DIR set to this folder, tiktoken opens cl100k and o200k without the network."""
    folder.mkdir(exist_ok=True)
    for name in ("cl100k", "o200k"):
        address = f"https://openaipublic.blob.core.windows.net/encodings/{FILES[name]}"
        shutil.copyfile(real_file(name), folder / hashlib.sha1(address.encode()).hexdigest())
    return folder


def shared_case(name):
    """A small tokenizer that once went wrong."""
    if not (path := SHARED / "cases" / "tokenizers" / name).exists():
        missing(f"needs ../shared/cases/tokenizers/{name}")
    return path
