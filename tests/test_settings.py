import os

import pytest

from tokenizer_lib import settings
from tokenizer_lib.errors import WorkbenchError


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith(settings.PREFIX)] + ["SPACE_ID", "CPU_CORES"]:
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("variable", "value", "hosted"),
    [
        ("SPACE_ID", "me/demo", True),
        ("SPACE_ID", "", False),
        ("TOKENIZER_WORKBENCH_HOSTED", "True", True),
        ("TOKENIZER_WORKBENCH_HOSTED", "yes", True),
        ("TOKENIZER_WORKBENCH_HOSTED", "0", False),
    ],
)
def test_the_page_is_hosted_on_a_space_or_when_told(monkeypatch, variable, value, hosted):
    monkeypatch.setenv(variable, value)
    assert settings.current().hosted is hosted


def test_a_misspelt_switch_does_not_leave_the_page_local(monkeypatch):
    monkeypatch.setenv("TOKENIZER_WORKBENCH_HOSTED", "ture")
    with pytest.raises(WorkbenchError, match="1 or 0"):
        settings.current()


def test_one_limit_can_be_changed_alone(monkeypatch):
    monkeypatch.setenv("SPACE_ID", "me/demo")
    monkeypatch.setenv("TOKENIZER_WORKBENCH_UPLOAD_BYTES", " 5_000 ")
    assert settings.current().limits == settings.Limits(upload_bytes=5000)


@pytest.mark.parametrize("value", ["0", "-1", "5MB", "1.5"])
def test_a_limit_that_is_no_count_is_refused_by_name(monkeypatch, value):
    monkeypatch.setenv("TOKENIZER_WORKBENCH_FILES", value)
    with pytest.raises(WorkbenchError, match=r"TOKENIZER_WORKBENCH_FILES is .* whole number above zero"):
        settings.current()


def test_cores_come_from_our_variable_then_from_the_space(monkeypatch):
    assert 1 <= settings.current().cores <= os.cpu_count()
    monkeypatch.setenv("CPU_CORES", "37.0")
    assert settings.current().cores == 37
    monkeypatch.setenv("TOKENIZER_WORKBENCH_CORES", "5")
    assert settings.current().cores == 5


def test_folders_are_absolute_so_that_workers_find_them(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOKENIZER_WORKBENCH_SAVED_FOLDER", "mine")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    now = settings.current()
    assert (now.saved_folder, now.cache_folder) == (tmp_path / "mine", tmp_path / "cache" / "tokenizer-workbench")
