import json
import os
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from tests.support.stand_in_hub import StandInHub

pytest_plugins = ["tests.support.browser"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The quick tier has no browser, and no whole jobs on public corpora."""
    for item in items:
        if "browser" in item.fixturenames or item.path.parent.name == "jobs_end_to_end":
            item.add_marker(pytest.mark.slow)


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: ``cli("show", folder, "--text", "hi")``."""
    from tokenizer_lib.cli import main

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([os.fspath(word) if isinstance(word, os.PathLike) else str(word) for word in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def hub(monkeypatch, tmp_path_factory):
    """A stand-in Hub that this process and its children use. Load any real tokenizer before asking for it."""
    stand_in = StandInHub()
    monkeypatch.setenv("HF_ENDPOINT", stand_in.url)
    monkeypatch.setenv("TOKENIZER_WORKBENCH_CACHE_FOLDER", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("HF_TOKEN", raising=False)
    yield stand_in
    stand_in.close()
