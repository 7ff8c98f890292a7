"""What docs/architecture.md promises of the source, where `make lint` does not hold it already."""

import ast
import inspect
import pydoc
import re
import sys
import tomllib
from collections import Counter
from dataclasses import fields
from importlib.metadata import packages_distributions

import pytest

import tokenizer_lib as tl
from tests.support.needs import ROOT
from tokenizer_lib.corpus.options import ReadOptions
from tokenizer_lib.packing import PackOptions
from tokenizer_lib.recipe import KINDS

PACKAGE = ROOT / "tokenizer_lib"
SOURCES = {path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}


def nodes(*types):
    return [(name, node) for name, tree in SOURCES.items() for node in ast.walk(tree) if isinstance(node, types)]


def distribution(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def test_every_imported_package_is_declared():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    declared = set(map(distribution, [*(ROOT / "requirements.txt").read_text().splitlines(), *extras["cluster"]]))
    imported = {node.module for _, node in nodes(ast.ImportFrom) if not node.level}
    imported |= {alias.name for _, node in nodes(ast.Import) for alias in node.names}
    # PyTorch is imported only for a user who passes its tensors or asks for them, and IPython only inside it.
    packages = {name.partition(".")[0] for name in imported} - {
        *sys.stdlib_module_names,
        "tokenizer_lib",
        "_typeshed",
        "torch",
        "IPython",
    }
    providers = packages_distributions()
    assert len(packages) > 20
    assert [name for name in packages if declared.isdisjoint(map(distribution, providers[name]))] == []


def test_only_one_module_reads_the_inside_of_a_tokenizers_object():
    assert {name for name, node in nodes(ast.Attribute) if node.attr == "__getstate__"} == {"internals.py"}


def test_no_code_tests_the_name_of_a_kind():
    found = []
    for name, node in nodes(ast.Compare):
        # "word" is also a type of entry.
        names = [kind for kind in KINDS if kind != "word" or "kind" in ast.unparse(node)]
        found += [(name, part.lineno) for part in ast.walk(node) if getattr(part, "value", None) in names]
    assert found == []


def test_no_two_public_classes_share_a_name():
    names = Counter(node.name for _, node in nodes(ast.ClassDef) if not node.name.startswith("_"))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_public_function_hides_its_keywords():
    functions = {name: function for name in tl.__all__ if inspect.isfunction(function := getattr(tl, name))}
    assert len(functions) > 20
    assert [name for name, function in functions.items() if "**" in str(inspect.signature(function))] == []


@pytest.mark.parametrize(
    ("function", "options"), [(tl.train, tl.Recipe), (tl.read_corpus, ReadOptions), (tl.pack, PackOptions)]
)
def test_help_shows_every_keyword(function, options):
    shown = pydoc.render_doc(function, renderer=pydoc.plaintext)
    assert [field.name for field in fields(options) if f" {field.name}: " not in shown] == []
