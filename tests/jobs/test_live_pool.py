import asyncio
import os
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support import worker_tasks as tasks
from tests.support.loops import awaited
from tests.support.worker_tasks import eventually, is_running, pids_in
from tokenizer_lib.errors import LimitError
from tokenizer_lib.jobs import LivePool, WorkerError
from tokenizer_lib.jobs.timeouts import Timeouts
from tokenizer_lib.settings import MB, Limits


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("scratch")
    with LivePool(Limits(), warm_up=[tasks.__name__], scratch=scratch, memory_bytes=100 * MB) as pool:
        yield pool


def test_each_key_returns_to_the_worker_that_served_it(pool):
    assert pool.wait_until_warm(60)
    rounds = [(pool.call(os.getpid, key="gpt2"), pool.call(os.getpid, key="bert")) for _ in range(20)]
    assert len(set(rounds)) == 1
    assert rounds[0][0] != rounds[0][1]


def test_callers_at_once_each_get_their_own_answer(pool):
    async def ask():
        return await asyncio.gather(*(pool.acall(str, number, key=number % 3) for number in range(200)))

    assert awaited(ask()) == [str(number) for number in range(200)]


def test_errors_come_back_as_they_do_from_a_job(pool):
    with pytest.raises(tasks.ColumnError):
        pool.call(tasks.ask_for_a_column)
    with pytest.raises(WorkerError, match="not your fault"):
        pool.call(tasks.fail_with, "opensesame")
    with pytest.raises(WorkerError, match="stopped before it finished"):
        pool.call(tasks.die)
    assert pool.call(tasks.echo, 1) == 1


def test_a_worker_that_has_grown_is_replaced(pool):
    grown = pool.call(tasks.grow, 120 * MB, key="large")
    eventually(lambda: not is_running(grown))
    assert pool.call(os.getpid, key="large") != grown


def test_a_call_that_never_finishes_is_killed_and_its_key_turned_away(tmp_path):
    with LivePool(Limits(live_seconds=2), warm_up=[tasks.__name__], scratch=tmp_path, workers=1) as pool:
        with pytest.raises(LimitError, match="within 2 seconds"):
            pool.call(tasks.never_finish, tmp_path / "pids", key="bad")
        eventually(lambda: not any(map(is_running, pids_in(tmp_path / "pids"))))
        with pytest.raises(LimitError, match="did not finish last time"):
            pool.call(tasks.never_finish, key="bad")
        assert pool.call(tasks.echo, 1, key="good") == 1


def test_one_askers_slow_text_does_not_pause_the_tokenizer_for_others(tmp_path):
    with LivePool(Limits(live_seconds=2), warm_up=[tasks.__name__], scratch=tmp_path, workers=1) as pool:
        for refusal in ("within 2 seconds", "did not finish last time"):
            with pytest.raises(LimitError, match=refusal):
                pool.call(tasks.never_finish, key="gpt2", asker="slow")
        assert pool.call(tasks.echo, 1, key="gpt2", asker="other") == 1


def test_one_asker_cannot_take_every_worker_with_many_keys(tmp_path):
    limits = Limits(live_seconds=600)
    with ThreadPoolExecutor(12) as callers, LivePool(limits, scratch=tmp_path / "scratch", workers=1) as pool:
        for key in range(12):
            callers.submit(pool.call, tasks.never_finish, tmp_path / f"pids-{key}", key=key, asker="greedy")
        (started,) = eventually(lambda: list(tmp_path.glob("pids-*[0-9]")))
        assert pool.call(tasks.echo, 1, key=int(started.name.removeprefix("pids-")), asker="other") == 1
        assert list(tmp_path.glob("pids-*")) == [started]


def test_a_hosted_server_is_not_sent_a_vast_result(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENIZER_WORKBENCH_HOSTED", "1")
    with LivePool(Limits(), scratch=tmp_path, workers=1) as pool, pytest.raises(LimitError, match="over the 20 MB"):
        pool.call(bytes, 21 * MB)


def test_others_are_served_while_one_key_hangs_again_and_again(tmp_path):
    before = set(psutil.Process().children())
    with ThreadPoolExecutor(12) as callers:
        with LivePool(Limits(live_seconds=600), scratch=tmp_path / "scratch", workers=1) as pool:
            stuck = [callers.submit(pool.call, tasks.never_finish, tmp_path / "pids", key="bad") for _ in range(12)]
            pids_in(tmp_path / "pids")
            assert pool.call(tasks.echo, 1, key="good") == 1
            assert not any(call.done() for call in stuck)
        assert all(isinstance(call.exception(), WorkerError) for call in stuck)
    assert set(psutil.Process().children()) <= before
    assert not list((tmp_path / "scratch").iterdir())


def test_the_pause_doubles_with_each_timeout(monkeypatch):
    now = 0
    monkeypatch.setattr("tokenizer_lib.jobs.timeouts.monotonic", lambda: now)
    timeouts = Timeouts(10)
    for pause in (60, 120, 240):
        timeouts.check("bad")
        timeouts.record("bad")
        timeouts.record("bad")
        with pytest.raises(LimitError, match=f"in {pause} seconds"):
            timeouts.check("bad")
        now += pause
