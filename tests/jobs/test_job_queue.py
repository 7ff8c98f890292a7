import contextlib
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.support import worker_tasks as tasks
from tests.support.needs import ROOT
from tests.support.worker_tasks import eventually, is_running, pids_in
from tokenizer_lib.errors import LimitError, OutputError
from tokenizer_lib.files import check_file_target
from tokenizer_lib.jobs import JobCancelledError, JobQueue, WorkerError
from tokenizer_lib.progress import Step
from tokenizer_lib.settings import MB, Limits

TASKS = tasks.__name__


@pytest.fixture
def start(tmp_path):
    queues = []

    def start(warm_up=(), niceness=0, **limits):
        limits = Limits(**{"jobs_at_once": 1} | limits)
        queues.append(JobQueue(limits, warm_up=warm_up, scratch=tmp_path / "scratch", niceness=niceness))
        return queues[-1]

    yield start
    for queue in queues:
        queue.close()


@pytest.fixture(scope="module")
def queue(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("scratch")
    with JobQueue(Limits(queued_jobs=2), warm_up=[f"{TASKS}:remember"], scratch=scratch, niceness=0) as queue:
        yield queue


def test_a_large_value_comes_back_though_the_job_prints(queue):
    assert queue.submit(tasks.echo, value="語" * 1_000_000).result() == "語" * 1_000_000


def test_a_job_starts_warm_and_sees_nothing_of_the_last(queue):
    for visitor in ("first", "second", "third"):
        assert queue.wait_until_warm(60)
        assert queue.submit(tasks.remember, visitor).result() == ["warm", visitor]


def test_a_job_leaves_no_file_and_no_process(queue):
    assert queue.wait_until_warm(60)
    path, pid = queue.submit(tasks.leave_a_mess).result()
    assert not Path(path).exists()
    assert not is_running(pid)


def test_two_run_and_the_rest_queue_in_order(queue, tmp_path):
    jobs = [queue.submit(tasks.wait_for, tmp_path / str(number)) for number in range(4)]
    eventually(lambda: jobs[0].status.step and jobs[1].status.step)
    assert [job.status.position for job in jobs] == [None, None, 1, 2]
    assert jobs[0].status.step == Step("Waiting", 1, 2, "files")
    assert str(jobs[0].status) == "Waiting: 1 of 2 files"
    assert "1 job ahead" in str(jobs[3].status)
    with pytest.raises(LimitError, match="queue is full"):
        queue.submit(os.getpid)

    jobs[2].cancel()
    assert jobs[2].status.finished
    assert jobs[3].status.position == 1
    assert not jobs[0].wait(0.01)
    for number in range(4):
        (tmp_path / str(number)).touch()
    assert len({jobs[number].result() for number in (0, 1, 3)}) == 3


def test_one_asker_neither_fills_the_queue_nor_keeps_another_waiting(start):
    queue = start()
    greedy = [queue.submit(time.sleep, 600, asker="greedy") for _ in range(8)]
    with pytest.raises(LimitError, match="You have 8 jobs"):
        queue.submit(os.getpid, asker="greedy")
    modest = queue.submit(tasks.echo, 1, asker="modest")
    assert (modest.status.position, greedy[1].status.position) == (1, 2)
    greedy[0].cancel()
    assert modest.result() == 1
    assert queue.submit(os.getpid, asker="greedy").status.position


def test_in_a_shared_queue_nobody_holds_every_slot(tmp_path):
    with JobQueue(Limits(jobs_at_once=2), scratch=tmp_path, niceness=0, shared=True) as queue:
        greedy = [queue.submit(time.sleep, 600, asker="greedy") for _ in range(2)]
        assert [job.status.position for job in greedy] == [None, 1]
        assert queue.submit(tasks.echo, 1, asker="modest").result() == 1
        greedy[0].cancel()
        greedy[0].wait()
        assert greedy[1].status.position is None


def test_a_hosted_error_names_no_folder_of_the_server(start, monkeypatch, tmp_path):
    monkeypatch.setenv("TOKENIZER_WORKBENCH_HOSTED", "1")
    monkeypatch.setenv("TOKENIZER_WORKBENCH_WORK_FOLDER", str(tmp_path))
    (folder := tmp_path / "visitor" / "shards").mkdir(parents=True)
    with pytest.raises(OutputError, match=r"^shards is a folder"):
        start().submit(check_file_target, folder, overwrite=False).result()


def test_cancel_ends_the_job_and_its_children(queue, tmp_path):
    job = queue.submit(tasks.never_finish, tmp_path / "pids")
    pids = pids_in(tmp_path / "pids")
    job.cancel()
    with pytest.raises(JobCancelledError):
        job.result()
    eventually(lambda: not any(map(is_running, pids)))


def test_cancelling_a_finished_job_spares_its_result_and_the_next_job(queue, tmp_path):
    done = queue.submit(tasks.echo, 1)
    done.wait()
    running = queue.submit(tasks.wait_for, tmp_path / "go")
    eventually(lambda: running.status.step)
    done.cancel()
    (tmp_path / "go").touch()
    assert done.result() == 1
    assert running.result() != os.getpid()


def test_a_users_error_keeps_its_class_and_attributes(queue):
    with pytest.raises(tasks.ColumnError, match="has several columns") as caught:
        queue.submit(tasks.ask_for_a_column).result()
    assert caught.value.columns == ["title", "body"]


def test_a_bug_is_logged_without_the_arguments(queue, caplog):
    with pytest.raises(WorkerError, match="not your fault") as caught:
        queue.submit(tasks.fail_with, "opensesame").result()
    assert all(word in caplog.text for word in ("fail_with", "KeyError", "RuntimeError: cannot send"))
    assert "opensesame" not in caplog.text + str(caught.value)


def test_a_result_that_cannot_travel_is_a_plain_error(queue):
    with pytest.raises(WorkerError, match="not your fault"):
        queue.submit(open, os.devnull).result()


@pytest.mark.parametrize("end", [tasks.die, tasks.quit_quietly])
def test_a_dead_worker_disturbs_nobody_else(queue, tmp_path, end):
    assert queue.wait_until_warm(60)
    other = queue.submit(tasks.wait_for, tmp_path / "go")
    with pytest.raises(WorkerError, match="stopped before it finished"):
        queue.submit(end).result()
    (tmp_path / "go").touch()
    assert other.result() != os.getpid()


@pytest.mark.parametrize("which", [os.getpid, os.getppid])
def test_a_worker_killed_while_idle_is_not_given_a_job(start, which):
    queue = start()
    assert queue.wait_until_warm(60)
    worker = psutil.Process(queue.submit(os.getppid).result())
    (worker.children()[0] if which is os.getpid else worker).kill()
    eventually(lambda: not is_running(worker.pid))
    assert queue.submit(tasks.echo, 1).result() == 1


def test_a_job_is_stopped_at_the_time_limit(start):
    with pytest.raises(LimitError, match="limit of 1 second"):
        start(job_seconds=1).submit(tasks.never_finish).result()


def test_the_memory_limit_counts_the_whole_tree(start):
    with pytest.raises(LimitError, match="150 MB of memory"):
        start(job_memory_bytes=150 * MB).submit(tasks.grow_in_children, 60 * MB, 3).result()


def test_a_worker_has_its_own_group_and_a_lower_priority(start):
    queue = start(niceness=1)
    assert queue.submit(os.nice, 0).result() == min(os.nice(0) + 1, 19)
    assert queue.submit(os.getpgrp).result() != os.getpgrp()


@pytest.mark.parametrize(("name", "logged"), [("no_such_module:run", "no_such_module"), (f"{TASKS}:die", "died")])
def test_a_failing_warm_up_is_logged_and_not_fatal(start, caplog, name, logged):
    queue = start([name])
    assert queue.wait_until_warm(60)
    assert queue.submit(tasks.echo, 1).result() == 1
    assert logged in caplog.text


def test_a_job_does_not_wait_for_a_slow_warm_up(start):
    assert start(["signal:pause"]).submit(tasks.echo, 1).result() == 1


def test_a_warm_up_that_leaves_threads_still_keeps_jobs_apart(start):
    queue = start([f"{TASKS}:remember", f"{TASKS}:start_a_thread"])
    for visitor in ("first", "second"):
        assert queue.wait_until_warm(60)
        assert queue.submit(tasks.remember, visitor).result() == ["warm", visitor]


def test_the_real_libraries_warm_up_and_still_use_threads_in_a_job(start, caplog, monkeypatch):
    monkeypatch.delenv("TOKENIZERS_PARALLELISM", raising=False)
    queue = start(["numpy", "pyarrow", f"{TASKS}:encode_a_batch"])
    assert queue.wait_until_warm(120)
    encoded, threads = queue.submit(tasks.encode_a_batch).result()
    assert (encoded, caplog.text) == (100, "")
    assert threads > 1


@pytest.mark.parametrize("hosted", [True, False])
def test_only_a_local_worker_gets_the_hosts_secrets(start, monkeypatch, hosted):
    secrets = {"HF_TOKEN": "hf_made_up", "OAUTH_CLIENT_SECRET": "made up", "ANY_NAME": "made up"}
    for name, value in (secrets | {"TOKENIZER_WORKBENCH_HOSTED": str(int(hosted))}).items():
        monkeypatch.setenv(name, value)
    seen = start().submit(tasks.environment).result()
    assert secrets.keys() & seen.keys() == (set() if hosted else secrets.keys())
    assert seen["TOKENIZER_WORKBENCH_HOSTED"] == str(int(hosted))


def test_close_leaves_no_process_and_no_file(start, tmp_path):
    before = set(psutil.Process().children())
    queue = start(jobs_at_once=2)
    jobs = [queue.submit(time.sleep, 600) for _ in range(3)]
    eventually(lambda: jobs[0].status.seconds)
    queue.close()
    assert all(job.status.finished for job in jobs)
    assert set(psutil.Process().children()) <= before
    assert not list((tmp_path / "scratch").iterdir())
    with pytest.raises(WorkerError, match="shutting down"):
        queue.submit(os.getpid)


SERVER = """
import sys
from tests.support import worker_tasks as tasks
from tokenizer_lib.jobs import JobQueue, LivePool
from tokenizer_lib.settings import Limits
queue = JobQueue(Limits(jobs_at_once=1), scratch=sys.argv[1] + "/scratch", niceness=0)
queue.wait_until_warm()
queue.submit(tasks.never_finish, sys.argv[1] + "/job")
LivePool(Limits(live_seconds=600), scratch=sys.argv[1] + "/scratch").call(tasks.never_finish, sys.argv[1] + "/live")
"""


def test_workers_die_with_a_killed_server_and_the_next_sweeps_its_files(start, tmp_path):
    with subprocess.Popen([sys.executable, "-c", SERVER, tmp_path], cwd=ROOT) as server:
        try:
            pids = pids_in(tmp_path / "job") + pids_in(tmp_path / "live")
            pids += [child.pid for child in psutil.Process(server.pid).children()]
        finally:
            server.kill()
    eventually(lambda: not any(map(is_running, pids)))
    assert list((tmp_path / "scratch").iterdir())
    start().close()
    assert not list((tmp_path / "scratch").iterdir())


def test_cancelling_at_any_moment_never_harms_another_job(start):
    queue, draw = start(jobs_at_once=2, queued_jobs=50), random.Random(0)
    jobs = [queue.submit(tasks.echo, number) for number in range(24)]
    for number, job in enumerate(jobs):
        if number % 3:
            assert job.result() == number
            continue
        time.sleep(draw.uniform(0, 0.01))
        job.cancel()
        with contextlib.suppress(JobCancelledError):
            assert job.result() == number
