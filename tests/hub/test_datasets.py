import json
import pickle
import random
import time
from unittest.mock import Mock

import pytest

from tests.corpus.packed import COMPRESSORS, parquet
from tests.support.stand_in_hub import Reply, Repo
from tokenizer_lib.corpus import ColumnError, hold_out, read_dataset
from tokenizer_lib.errors import HubError, LimitError
from tokenizer_lib.hub import datasets
from tokenizer_lib.hub.dataset_layout import select_files
from tokenizer_lib.hub.names import HubId
from tokenizer_lib.settings import Limits

CARD = b"""---
configs:
- config_name: small
  data_files:
  - split: train
    path: small/train-*
  - split: test
    path: small/test-*
- config_name: pairs
  data_files: "pairs/**/*.zst"
---
# A dataset
"""


@pytest.fixture
def wiki(hub):
    pairs = json.dumps({"translation": {"en": "Thanks", "fr": "Merci"}}).encode()
    hub.repos["datasets/some/wiki"] = Repo(
        {
            "README.md": CARD,
            "small/train-00000-of-00002.parquet": parquet({"text": ["one", "", "two"]}),
            "small/train-00001-of-00002.parquet": parquet({"text": ["three", "four"]}),
            "small/test-00000-of-00001.parquet": parquet({"text": ["held"]}),
            "pairs/a/b/part.jsonl.zst": COMPRESSORS["zst"](pairs),
        }
    )
    return hub


def fetched(hub):
    return [request for request in hub.requests if "/resolve/" in request.path and "README" not in request.path]


def test_a_dataset_is_read_by_config_split_and_column(wiki):
    corpus = read_dataset("some/wiki", config="small")
    assert list(corpus) == ["one", "two", "three", "four"]
    assert (corpus.name, corpus.unit) == ("some/wiki (small, train)", "cell")
    assert [list(part) for part in pickle.loads(pickle.dumps(corpus.parts(10)))] == [["one", "two"], ["three", "four"]]
    assert list(read_dataset("some/wiki", config="small", split="test")) == ["held"]
    assert list(read_dataset("some/wiki", config="pairs", column="translation.fr")) == ["Merci"]
    with pytest.raises(ColumnError, match=r"translation\.fr"):
        read_dataset("some/wiki", config="pairs")


def test_a_row_limit_runs_across_files_and_spares_the_rest(wiki):
    assert list(read_dataset("some/wiki", config="small", rows=3)) == ["one", "two"]
    assert not any("00001-of" in request.path for request in fetched(wiki))
    assert list(read_dataset("some/wiki", config="small", rows=4)) == ["one", "two", "three"]


def test_a_large_file_is_streamed_and_not_downloaded(hub):
    lines = [random.Random(number).randbytes(500).hex() for number in range(6000)]
    hub.repos["datasets/some/big"] = Repo({"train.txt": "\n".join(lines).encode()})
    assert list(read_dataset("some/big", rows=2)) == lines[:2]
    assert max(int(request.headers["range"].rpartition("-")[2]) for request in fetched(hub)) < 4_500_000
    assert list(read_dataset("some/big")) == lines


def test_later_passes_need_no_network_and_tell_the_same(wiki):
    corpus = read_dataset("some/wiki", config="small", drop_duplicates=True, sample_size=3)
    documents, summary = list(corpus), corpus.summary()
    wiki.fail_with = 500
    assert list(hold_out(corpus).training) == documents
    assert summary.skipped == {"empty cell": 1, "document outside the sample": 1}
    assert (summary.column, summary.files) == ("text", 2)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("some/wiki", {}, "several configs. Choose from small and pairs"),
        ("some/wiki", {"config": "large"}, "no config 'large'"),
        ("some/wiki", {"config": "small", "split": "dev"}, "no split 'dev'. Choose from train and test"),
        ("some/other", {}, "no repo datasets/some/other"),
        ("some/wiki@old", {}, "no such revision"),
        ("../some/wiki", {}, "not a Hub dataset's name"),
    ],
)
def test_each_wrong_name_has_its_own_message(wiki, name, options, message):
    with pytest.raises(HubError, match=message):
        read_dataset(name, **options)


@pytest.mark.parametrize(
    "typed",
    [
        "https://huggingface.co/datasets/some/wiki",
        "huggingface.co/datasets/some/wiki/viewer/small/train?row=3",
        "hf://datasets/some/wiki",
        " datasets/some/wiki ",
    ],
)
def test_a_pasted_address_is_a_name(typed):
    assert str(datasets.parse_dataset_id(typed)) == "some/wiki"


def test_a_name_is_never_a_local_path(hub, tmp_path, monkeypatch):
    (tmp_path / "some/data").mkdir(parents=True)
    (tmp_path / "some/data/train.txt").write_text("local")
    monkeypatch.chdir(tmp_path)
    for name in ("some/data", str(tmp_path / "some/data"), "./some/data"):
        with pytest.raises(HubError):
            read_dataset(name)


def test_a_card_cannot_point_outside_its_repo(hub, tmp_path):
    (tmp_path / "local.txt").write_text("local")
    hub.repos["other/repo"] = Repo({"a.txt": b"elsewhere"})
    local, elsewhere = tmp_path / "local.txt", f"{hub.url}/other/repo/resolve/main/a.txt"
    for entry in (
        *({"data_files": str(target)} for target in (local, f"file://{local}", f"../../..{local}", elsewhere)),
        {"data_dir": str(tmp_path)},
    ):
        card = f"---\n{json.dumps({'configs': [entry]})}\n---\n"
        hub.repos["datasets/some/sly"] = Repo({"README.md": card.encode()})
        with pytest.raises(HubError, match=r"not in its repo|has no Parquet"):
            read_dataset("some/sly")
    assert not fetched(hub)


def test_a_visitor_never_borrows_the_hosts_token(wiki, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", wiki.TOKEN)
    monkeypatch.setenv("TOKENIZER_WORKBENCH_HOSTED", "1")
    assert list(read_dataset("some/wiki", config="small", split="test")) == ["held"]
    wiki.repos["datasets/some/wiki"].gated = True
    with pytest.raises(HubError, match="gated"):
        read_dataset("some/wiki", config="small")
    assert {request.token for request in wiki.requests} == {None}
    assert list(read_dataset("some/wiki", config="small", split="test", token=wiki.TOKEN)) == ["held"]


def test_a_hiccup_is_retried_and_an_outage_is_never_skipped_as_a_bad_file(wiki, monkeypatch):
    monkeypatch.setattr("huggingface_hub.utils._http.time", Mock(wraps=time, sleep=Mock()))  # the pauses between tries
    failures = [Reply(503)]
    serve = wiki.routes[0][2]
    pattern = r"/(datasets/some/wiki)/resolve/([^/]+)/(.+00001-of.+)"
    wiki.routes.insert(0, ("GET", pattern, lambda *asked: failures.pop() if failures else serve(*asked)))
    assert len(list(read_dataset("some/wiki", config="small"))) == 4
    failures += [Reply(503)] * 9
    with pytest.raises(HubError, match="HTTP 503"):
        list(read_dataset("some/wiki", config="small", skip_bad=True))


def test_limits_hold_for_datasets(hub):
    hub.repos["datasets/some/big"] = Repo({"train.txt.gz": COMPRESSORS["gz"](b"words\n" * 1_000_000)})
    limits = Limits(unpacked_bytes=3_000_000)
    with pytest.raises(LimitError, match=r"limit of 3 MB.*fewer rows"):
        list(read_dataset("some/big", limits=limits))
    assert len(list(read_dataset("some/big", rows=10, limits=limits))) == 10


@pytest.mark.parametrize(
    ("paths", "config", "split", "chosen"),
    [
        ("a.csv b.csv README.md dataset_infos.json", None, None, "a.csv b.csv"),
        ("train.jsonl dev.jsonl contest.jsonl", None, "validation", "dev.jsonl"),
        ("data/train_sft-00000-of-00001.parquet", None, "train_sft", "data/train_sft-00000-of-00001.parquet"),
        ("train.csv train.parquet", None, None, "train.parquet"),
        ("en/train/0000.parquet fr/train/0000.parquet fr/test/0000.parquet", "fr", None, "fr/train/0000.parquet"),
    ],
)
def test_without_a_card_the_names_of_the_files_decide(paths, config, split, chosen):
    assert select_files(HubId("a/b"), paths.split(), {}, config, split).paths == chosen.split()


def test_a_dataset_script_is_never_run():
    with pytest.raises(HubError, match="scripts are never run"):
        select_files(HubId("a/b"), ["b.py", "README.md"], {}, None, None)
