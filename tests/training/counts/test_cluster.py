"""On a real cluster of worker processes, on loopback."""

import gzip
import importlib
import logging
import os
import random
import socket

import psutil
import pytest

import tokenizer_lib as tl
from tests.support import needs
from tokenizer_lib import cluster as cluster_module
from tokenizer_lib.corpus import read_corpus
from tokenizer_lib.errors import CorpusError, WorkbenchError
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.training.counts import cluster as counting_module
from tokenizer_lib.training.counts import count_words

pytestmark = pytest.mark.slow


def local_cluster(workers):
    try:
        from distributed import LocalCluster
    except ImportError:
        needs.missing("needs dask[distributed]")
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        silence_logs=logging.CRITICAL,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
    )


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as started:
        yield started


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    chance, folder = random.Random(0), tmp_path_factory.mktemp("corpus")
    words = ["".join(chance.choices("abcé語 1.", k=chance.randint(1, 9))) for _ in range(20_000)]
    text = "\n".join(" ".join(chance.choices(words, k=12)) for _ in range(50_000)).encode()
    (folder / "large.txt").write_bytes(text)
    (folder / "packed.txt.gz").write_bytes(gzip.compress(b"only here\n" * 10))
    return folder


def test_a_mix_is_counted_on_a_cluster_and_its_sources_are_known_again(cluster, folder):
    sources = {"large": read_corpus(folder / "large.txt"), "small": read_corpus(folder / "packed.txt.gz")}
    mixed = tl.mix(sources, temperature=2)
    spread = count_words(mixed, scheduler=cluster.scheduler_address)
    assert spread == count_words(mixed)
    assert "flatters" in tl.compare(tl.train(spread, vocab_size=300), sources["small"]).attrs["notes"][0]
    run = tl.train_and_score(mixed, tl.Plan(Recipe(vocab_size=300), 0, scheduler=cluster.scheduler_address))
    assert run.sources["bytes"].tolist() == list(mixed.sizes().values())


def test_a_cluster_counts_what_one_machine_counts(cluster, folder, monkeypatch):
    monkeypatch.chdir(folder)  # the workers stay where they are
    recipe, steps = Recipe(kind="unigram", lowercase=True), []
    spread = count_words(read_corpus("."), recipe, scheduler=cluster.scheduler_address, progress=steps.append)
    here = count_words(read_corpus("."), recipe)
    assert spread == here
    assert all(spread.fingerprint()[name] == here.fingerprint()[name] for name in ("documents", "bytes"))
    assert len({step.done for step in steps}) > 10
    assert steps[-1].share == 1


@pytest.mark.parametrize("layout", ["{}\n", "def f():\n    {}\n\n", "{}\nThe end.\n<|endoftext|>\n"])
def test_a_cluster_divides_one_file_and_gives_the_tokenizer_of_one_machine(cluster, folder, tmp_path, layout):
    lines = (folder / "large.txt").read_text("utf-8").split("\n")
    for rare in (0, 20_000, 49_000):
        lines[rare] += " zqxjkvwpfg" * 200 + " wvutsrqpon" * 200 * bool(rare)
    (tmp_path / "a.txt").write_text("".join(map(layout.format, lines)), "utf-8")
    corpus, steps = read_corpus(tmp_path / "a.txt"), []
    spread = tl.train(corpus, vocab_size=2000, scheduler=cluster.scheduler_address, progress=steps.append)
    assert spread.library.to_str() == tl.train(corpus, vocab_size=2000).library.to_str()
    assert (len(spread.encode(" zqxjkvwpfg")), len(spread.encode(" wvutsrqpon")) > 2) == (1, True)
    assert len({step.done for step in steps if step.stage == counting_module.STAGE}) > 3


def test_text_in_memory_is_sent_to_the_workers(cluster):
    assert count_words(["a b", "b"], scheduler=cluster.scheduler_address) == count_words(["a b", "b"])


def test_what_workers_skip_or_refuse_is_told(cluster, tmp_path):
    rows = ['{"text": "a line of good text"}\n'] * 150_000
    rows[120_000] = rows[140_000] = "{broken\n"
    (tmp_path / "rows.jsonl").write_text("".join(rows))
    counts = count_words(read_corpus(tmp_path / "rows.jsonl", skip_bad=True), scheduler=cluster.scheduler_address)
    assert counts.notes[0].startswith("Skipped 2 ")
    with pytest.raises(CorpusError, match=r"rows\.jsonl"):
        count_words(read_corpus(tmp_path / "rows.jsonl"), scheduler=cluster.scheduler_address)


def test_a_worker_with_other_versions_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(cluster_module, "__version__", "0.0.0")
    with pytest.raises(WorkbenchError, match="Install the same versions"):
        count_words(["a"], scheduler=cluster.scheduler_address)


def test_a_worker_that_lacks_the_code_is_told_what_to_install(cluster, monkeypatch, tmp_path):
    (tmp_path / "only_here.py").write_text("def count_part(*arguments): ...")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(counting_module, "_count_part", importlib.import_module("only_here").count_part)
    with pytest.raises(WorkbenchError, match="pip install"):
        count_words(["a"], scheduler=cluster.scheduler_address)


def test_the_counts_are_the_same_when_a_worker_is_killed_halfway(cluster, folder):
    with cluster.get_client() as client:
        victim = psutil.Process(min(client.run(os.getpid).values()))
    killed_at = []

    def kill_halfway(step):
        if step.share > 0.4 and not killed_at:
            victim.kill()
            killed_at.append(step.share)

    counts = count_words(read_corpus(folder), scheduler=cluster.scheduler_address, progress=kill_halfway)
    assert killed_at[0] < 0.6
    assert not victim.is_running()
    assert counts == count_words(read_corpus(folder))


def test_a_cluster_without_workers_is_not_waited_for_forever(monkeypatch):
    monkeypatch.setattr(cluster_module, "WORKER_WAIT_SECONDS", 0.1)
    with local_cluster(0) as empty, pytest.raises(WorkbenchError, match="no workers"):
        count_words(["a"], scheduler=empty.scheduler_address)


def test_a_scheduler_that_goes_away_is_told(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 1)
    with local_cluster(0) as doomed, pytest.raises(WorkbenchError, match="connection to the scheduler was lost"):
        count_words(["a"], scheduler=doomed.scheduler_address, progress=lambda step: doomed.close())


def test_an_address_where_nothing_listens_is_named(cluster, monkeypatch):
    from distributed import Client

    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        for wrong in (address, f"nonsense://{address}", "127.0.0.1:port", ""):
            with pytest.raises(WorkbenchError, match="No Dask scheduler answers"):
                count_words(["a"], scheduler=wrong)
            # One that is left to the garbage collector can deadlock the next.
            assert "connecting" not in {client.status for client in Client._instances}
