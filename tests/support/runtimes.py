"""tokenizers 1.0 and the JavaScript library, which .ci/runtimes installs."""

import json
import os
import shutil
import subprocess

from tests.support.llama import llama_program
from tests.support.needs import ROOT, missing

JAVASCRIPT = ROOT / "build" / "javascript"


def newer_python():
    if not (python := ROOT / "build" / "tokenizers1" / "bin" / "python").exists():
        missing("needs tokenizers 1.0: run .ci/runtimes")
    return python


def in_newer_python(code, *arguments):
    """Run ``code`` under tokenizers 1.0, and return the JSON that it prints."""
    imports = "import json, sys\nfrom tokenizers import *\n"
    done = subprocess.run([newer_python(), "-E", "-c", imports + code, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout or "null")


def javascript_project():
    if not shutil.which("node") or not (JAVASCRIPT / "node_modules").exists():
        missing("needs Node.js and @huggingface/tokenizers: run .ci/runtimes")
    return JAVASCRIPT


def bring_within_reach(monkeypatch):
    monkeypatch.setenv("NODE_PATH", str(javascript_project() / "node_modules"))
    monkeypatch.setenv("PATH", os.environ["PATH"] + os.pathsep + str(llama_program("llama-tokenize").parent))
