import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

import tokenizer_lib as tl
from tests.support.needs import ROOT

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


def test_training_can_start_before_pandas_is_loaded():
    assert "pandas" not in loaded_by("import tokenizer_lib.cli.commands.train, tokenizer_lib.workflows.train.from_text")


def test_opening_and_using_a_tokenizer_loads_nothing_heavy():
    assert not HEAVY & loaded_by("import tokenizer_lib as tl; tl.load('sample-code-bpe').split('a')")


@pytest.mark.slow
def test_the_pages_workers_do_not_load_gradio():
    loaded = loaded_by("from tokenizer_lib.web.server import work; work.warm_up_for_typing(); work.warm_up_for_jobs()")
    assert "tokenizer_lib.workflows.train.from_text" in loaded
    assert "gradio" not in loaded


def test_no_modules_import_each_other_in_a_circle():
    """A circle fails only for some first imports, which tests in one process never meet."""
    files = {file.relative_to(ROOT).with_suffix("").parts: file for file in (ROOT / "tokenizer_lib").rglob("*.py")}
    files = {name[:-1] if name[-1] == "__init__" else name: file for name, file in files.items()}

    def runs(name):
        for node in ast.parse(files[name].read_bytes()).body:
            for alias in node.names if isinstance(node, ast.ImportFrom) else ():
                path = (*node.module.split("."), alias.name)
                # Each package on the way is run too, unless this module is inside it.
                yield from (path[:depth] for depth in range(1, len(path) + 1) if path[:depth] != name[:depth])

    order = TopologicalSorter({name: set(runs(name)) & files.keys() for name in files}).static_order()
    assert len(list(order)) == len(files) > 400


def test_every_public_name_exists():
    assert {"read_corpus", "train", "load", "compare", "extend", "WorkbenchError"} <= set(tl.__all__)
    assert all(getattr(tl, name) is not None for name in tl.__all__)
