"""On a real cluster of worker processes, on loopback."""

import os

import psutil
import pytest

import tokenizer_lib as tl
from tests.support.small import prose, small
from tests.support.token_files import contents
from tests.training.counts.test_cluster import local_cluster
from tokenizer_lib import cluster as cluster_module
from tokenizer_lib.packing.token_files import writing

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as started:
        yield started


def test_a_killed_worker_changes_no_byte(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "BLOCK_BYTES", 100_000)
    # In several files, so that progress is told several times. Only this process reads them.
    (tmp_path / "corpus").mkdir()
    for number in range(40):
        (tmp_path / "corpus" / f"{number}.txt").write_text("".join(f"{number} {text}\n" for text in prose()))
    tokenizer, corpus = small("wordpiece"), tl.read_corpus(tmp_path / "corpus")
    killed = []

    with cluster.get_client() as client:

        def kill_halfway(step):
            if step.stage == "Encoding" and step.share > 0.5 and not killed:
                # The busiest one, so that work is lost.
                tasks = client.run(lambda dask_worker: (len(dask_worker.state.tasks), os.getpid()))
                killed.append(psutil.Process(max(tasks.values())[1]))
                killed[0].kill()

        options = {"format": "megatron", "part_tokens": 200_000, "validation": 0.05}
        address = cluster.scheduler_address
        spread = tl.write_tokens(tokenizer, corpus, tmp_path / "a", scheduler=address, progress=kill_halfway, **options)
    here = tl.write_tokens(tokenizer, corpus, tmp_path / "b", **options)
    assert not killed[0].is_running() or killed[0].status() == psutil.STATUS_ZOMBIE
    assert len(here.train.parts) > 1
    assert contents(spread.folder) == contents(here.folder)
    assert spread.notes == here.notes


def test_a_worker_with_other_versions_is_refused_and_nothing_is_written(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "__version__", "0.0.0")
    with pytest.raises(tl.WorkbenchError, match="Install the same versions"):
        tl.write_tokens(small("bpe"), ["a"], tmp_path / "out", scheduler=cluster.scheduler_address)
    assert not list(tmp_path.iterdir())
