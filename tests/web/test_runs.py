import asyncio
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.loops import awaited
from tokenizer_lib import settings
from tokenizer_lib.web.server.runs import Runs, patience_under


@pytest.mark.parametrize(("hosted", "cancelled"), [(True, True), (False, False)])
def test_a_job_without_a_tab_is_cancelled_only_on_a_hosted_page(monkeypatch, hosted, cancelled):
    monkeypatch.setattr("tokenizer_lib.web.server.runs.UNATTENDED_SECONDS", 0.01)
    runs = Runs(patience_under(replace(settings.current(), hosted=hosted)))

    async def leave_alone():
        runs.start(Path("visitor"), "run", asyncio.sleep(0.2), lambda: ("", None))
        task = runs.attend(Path("visitor"), "run").task
        await asyncio.wait([task])
        return task.cancelled()

    assert awaited(leave_alone()) == cancelled
