"""An unpatched llama.cpp and its converter, which .ci/llama fetches."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.needs import ROOT, missing, needs_torch

SOURCE = ROOT / "build" / "llama-source"


def llama_program(name):
    if not (path := shutil.which(name) or shutil.which(name, path=ROOT / "build" / "llama" / "bin")):
        missing("needs llama.cpp: run .ci/llama")
    return Path(path)


def llama_source(name):
    if not (SOURCE / name).exists():
        missing("needs llama.cpp's source: run .ci/llama")
    return SOURCE / name


def run(*command, text=None):
    done = subprocess.run(list(map(str, command)), input=(text or "").encode(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[-2000:]
    return done.stdout.decode(errors="replace")


def llama_ids(gguf, text, *, bos=False):
    flags = ["--stdin", "--ids", "--no-escape", "--log-disable", *([] if bos else ["--no-bos"])]
    return json.loads(run(llama_program("llama-tokenize"), "-m", gguf, *flags, text=text))


def llama_rows(gguf, texts, separator):
    """The ids of each text, from one process. ``separator`` is a special token that no text holds."""
    (separator_id,) = llama_ids(gguf, separator)
    rows = [[]]
    for token_id in llama_ids(gguf, separator.join(texts)):
        if token_id == separator_id:
            rows.append([])
        else:
            rows[-1].append(token_id)
    return rows


def convert(folder, out, *flags):
    needs_torch()
    run(sys.executable, llama_source("convert_hf_to_gguf.py"), folder, "--outfile", out, *flags)
    return out


def quantise(gguf, out, kind):
    run(llama_program("llama-quantize"), gguf, out, kind, 1)
    return out
