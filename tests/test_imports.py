import subprocess
import sys

import pytest

import tokenizer_lib as tl

HEAVY = {"gradio", "transformers", "numba", "torch", "dask", "tiktoken"}


def loaded_by(code):
    script = f"import sys\ntry:\n    {code}\nexcept SystemExit:\n    pass\nprint('\\n', *sys.modules)"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    return set(printed.splitlines()[-1].split())


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["train", "--help"]])
def test_help_and_version_load_no_heavy_library(arguments):
    loaded = loaded_by(f"from tokenizer_lib.cli import main; main({arguments})")
    assert "typer" in loaded
    assert not loaded & {*HEAVY, "numpy", "pandas", "pyarrow", "tokenizers", "huggingface_hub"}


@pytest.mark.parametrize("task", ["export", "packing"])
def test_commands_without_tables_do_not_load_pandas(task):
    assert "pandas" not in loaded_by(f"import tokenizer_lib.render.{task}")


def test_opening_and_using_a_tokenizer_loads_nothing_heavy():
    assert not HEAVY & loaded_by("import tokenizer_lib as tl; tl.load('sample-code-bpe').split('a')")


@pytest.mark.slow
def test_the_pages_workers_do_not_load_gradio():
    loaded = loaded_by("from tokenizer_lib.web.server import work; work.warm_up_for_typing(); work.warm_up_for_jobs()")
    assert "tokenizer_lib.workflows.train.from_text" in loaded
    assert "gradio" not in loaded


def test_every_public_name_exists():
    assert {"read_corpus", "train", "load", "compare", "extend", "WorkbenchError"} <= set(tl.__all__)
    assert all(getattr(tl, name) is not None for name in tl.__all__)
