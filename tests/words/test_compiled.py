"""Tests may run as root, who can write anywhere, so a folder is made unwritable by putting a file in its place."""

import importlib.util
import json
import subprocess
import sys

import numba
import pytest

from tests.support.needs import ROOT
from tokenizer_lib import settings
from tokenizer_lib.words import compiled

SOURCE = "from tokenizer_lib.words.compiled import kernel\n\n@kernel\ndef double(number):\n    return 2 * number\n"


@pytest.fixture
def load_kernel(tmp_path, monkeypatch):
    for blocked in ("__pycache__", "home"):
        (tmp_path / blocked).touch()
    (tmp_path / "doubling.py").write_text(SOURCE)
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    for variable in ("CACHE_FOLDER", "WORK_FOLDER"):
        monkeypatch.delenv(settings.PREFIX + variable, raising=False)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def load():
        spec = importlib.util.spec_from_file_location("doubling", tmp_path / "doubling.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "doubling", module)
        spec.loader.exec_module(module)
        assert module.double(21) == 42
        return module.double.stats

    return load


def test_a_read_only_package_and_home_cache_in_the_cache_folder(load_kernel, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENIZER_WORKBENCH_CACHE_FOLDER", str(tmp_path / "cache"))
    assert not load_kernel().cache_hits
    assert load_kernel().cache_hits
    assert list((tmp_path / "cache").rglob("*.nbi"))
    assert numba.config.CACHE_DIR == ""


DAMAGES = {
    "emptied": lambda content: b"",
    "cut off": lambda content: content[: len(content) // 2],
    "overwritten": lambda content: content[:-200] + bytes(byte ^ 1 for byte in content[-200:-100]) + content[-100:],
}


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_rebuilt(load_kernel, tmp_path, monkeypatch, files, damage):
    monkeypatch.setenv("TOKENIZER_WORKBENCH_CACHE_FOLDER", str(tmp_path / "cache"))
    load_kernel()
    (file,) = (tmp_path / "cache").rglob(files)
    file.write_bytes(DAMAGES[damage](file.read_bytes()))
    assert not load_kernel().cache_hits
    assert load_kernel().cache_hits


def test_a_change_to_the_shared_steps_compiles_a_kernel_again(load_kernel, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENIZER_WORKBENCH_CACHE_FOLDER", str(tmp_path / "cache"))
    load_kernel()
    monkeypatch.setattr(compiled, "_shared_sources_digest", lambda: b"of another release")
    assert not load_kernel().cache_hits


def test_with_nowhere_to_cache_it_is_compiled_each_time(load_kernel):
    assert load_kernel().cache_path is None


KERNELS_AFTER_WARMING_UP = """
import json, sys, numba.extending
from tokenizer_lib.training.train import warm_up
warm_up()
from tokenizer_lib.tokenizer.encoders.compiled_encoder import warm_up
warm_up()
modules = [module for name, module in sys.modules.items() if name.startswith("tokenizer_lib.")]
jitted = [value for module in modules for value in vars(module).values() if numba.extending.is_jitted(value)]
print(json.dumps({one.__name__: len(one.signatures) for one in jitted if one.targetoptions.get("nogil")}))
"""


def test_warming_up_leaves_no_kernel_to_compile():
    printed = subprocess.check_output([sys.executable, "-c", KERNELS_AFTER_WARMING_UP], cwd=ROOT)
    versions = json.loads(printed)
    assert len(versions) > 10
    assert [name for name, signatures in versions.items() if not signatures] == []
