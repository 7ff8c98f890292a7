"""A dataset's files are those that `datasets` picks."""

import json
import random
import time
from pathlib import Path
from unittest.mock import Mock

import pytest

from tests.corpus.packed import parquet
from tests.support.stand_in_hub import Repo
from tokenizer_lib.corpus import read_dataset
from tokenizer_lib.errors import HubError
from tokenizer_lib.hub.dataset_layout import PARQUET_BRANCH, select_files
from tokenizer_lib.hub.names import HubId
from tokenizer_lib.hub.rate_limit import waits_shown

FOLDERS = [
    "",
    "",
    "",
    "data/",
    "data/",
    "raw/",
    "train/",
    "test/",
    "dev2/",
    "my_val/x/",
    "Train/",
    "contest/",
    ".cache/",
    "__old/",
]
STEMS = [
    *(
        "a",
        "b",
        "train",
        "train1",
        "train_like",
        "test",
        "The Test",
        "Training Day",
        "valid-2",
        "my eval",
        "retrain",
        "devtest",
    ),
    *(
        "train-00000-of-00002",
        "train-00001-of-00002-ab12",
        "test_sft-00000-of-00001",
        "state",
        "config",
        "metadata",
        ".hidden",
        "LICENSE",
    ),
]
ENDINGS = [".txt", ".csv", ".tsv", ".json", ".jsonl", ".jsonl.gz", ".parquet"]
PATTERNS = [
    "**",
    "*",
    "data/*",
    "**/*.json",
    "*/train*",
    "**/test*",
    "raw/**",
    "state.json",
    "config.json",
    ".cache/*",
    "[ab].*",
]


def layout(seed):
    draw = random.Random(seed)
    endings = draw.sample(ENDINGS, draw.choice([1, 1, 2, 3]))
    paths = {draw.choice(FOLDERS) + draw.choice(STEMS) + draw.choice(endings) for _ in range(draw.randint(1, 9))}
    paths |= set(draw.sample(["poetry.lock", "run.sh", "dataset_infos.json", "data/.gitkeep"], 2))
    if draw.random() < 0.3:
        splits = [{"split": split, "path": draw.choice(PATTERNS)} for split in ("train", "test")[: draw.randint(1, 2)]]
        return sorted(paths), {"configs": [{"config_name": "default", "data_files": splits}]}
    return sorted(paths), {}


def picked_by_datasets(folder, paths, card):
    """None where it gives up."""
    from datasets.exceptions import DataFilesNotFoundError
    from datasets.load import LocalDatasetModuleFactory

    for path, content in {**dict.fromkeys(paths, "{}"), "README.md": f"---\n{json.dumps(card)}\n---\n"}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content)
    try:
        (config,) = LocalDatasetModuleFactory(str(folder)).get_module().builder_configs_parameters.builder_configs
        files = config.data_files.resolve(str(folder)) if card else config.data_files
    except (FileNotFoundError, DataFilesNotFoundError):
        return None
    except ValueError as error:
        assert "the same data file format" in str(error)
        return None
    return {str(split): {Path(file).relative_to(folder).as_posix() for file in found} for split, found in files.items()}


@pytest.mark.slow
def test_generated_layouts_give_the_files_that_datasets_picks(tmp_path):
    compared = 0
    for seed in range(250):
        paths, card = layout(seed)
        if expected := picked_by_datasets(tmp_path / str(seed), paths, card):
            compared += 1
            for split in {"train", "validation", "test", *expected}:
                try:
                    ours = set(select_files(HubId("a/b"), [*paths, "README.md"], card, None, split).paths)
                except HubError:
                    ours = None
                assert ours == expected.get(split), (seed, split, paths, card)
    assert compared > 150


def read(hub, names, **asked):
    hub.repos["datasets/some/set"] = Repo({name: b"text\n%s" % name.encode() for name in names})
    return [text for text in read_dataset("some/set", **asked) if text != "text"]


@pytest.mark.parametrize(
    ("names", "left_out"),
    [
        (["train/a.txt", "test/train_like.txt"], ["test/train_like.txt"]),
        (["books/The Test.txt", "books/Training Day.txt", "books/a.txt"], []),
        (["data/train-00000-of-00001.txt", "raw/train1.csv"], ["raw/train1.csv"]),
        (["a.txt", "helper.py"], ["helper.py"]),
    ],
)
def test_the_training_split_has_all_its_files_and_no_others(hub, names, left_out):
    assert read(hub, names) == [name for name in names if name not in left_out]


def test_a_list_of_over_a_thousand_files_is_read_to_its_end(hub):
    names = [*(f"pictures/{number}.png" for number in range(1100)), "zebra.txt"]
    assert read(hub, names) == ["zebra.txt"]


def test_a_card_may_name_any_file_and_may_stand_in_a_file_of_its_own(hub):
    card = json.dumps({"configs": [{"config_name": "default", "data_files": "state.json"}]})
    for name, content in (("README.md", f"---\n{card}\n---\n"), (".huggingface.yaml", card)):
        hub.repos["datasets/some/set"] = Repo({name: content.encode(), "state.json": b'["Ohio"]', "a.txt": b"a"})
        assert list(read_dataset("some/set")) == ["Ohio"]


def test_files_of_another_format_are_said_to_be_left_out(hub):
    hub.repos["datasets/some/set"] = Repo({"a.txt": b"a", "b.txt": b"b", "c.csv": b"text\nc"})
    corpus = read_dataset("some/set")
    assert (list(corpus), corpus.notes) == (["a", "b"], ("Left out 1 file of another format, such as c.csv.",))


def test_a_script_leads_to_the_converted_copy_which_has_configs_splits_and_may_be_partial(hub):
    folders = ("en/train", "en/other_split", "fr/partial-train", "de/train-part0", "de/train-part1")
    converted = Repo({f"{folder}/0000.parquet": parquet({"text": [folder]}) for folder in folders})
    hub.repos["datasets/some/set"] = Repo(
        {"set.py": b"", "data/urls.txt": b"http://a"}, branches={PARQUET_BRANCH: converted}
    )
    with pytest.raises(HubError, match="scripts are never run") as refusal:
        read_dataset("some/set")
    copy = str(refusal.value).split()[-1].removesuffix(".")

    with pytest.raises(HubError, match=r"several configs. Choose from de, en and fr"):
        read_dataset(copy)
    assert list(read_dataset(copy, config="en", split="other_split")) == ["en/other_split"]
    assert list(read_dataset(copy, config="de")) == ["de/train-part0", "de/train-part1"]
    whole, partial = (read_dataset(copy, config=config).summary() for config in ("en", "fr"))
    assert (whole.first_documents, whole.notes) == (("en/train",), ())
    assert "only the start of the train split" in partial.notes[0]


@pytest.mark.parametrize("path", [r"/api/datasets/some/set$", "/tree/", r"/b\.txt"])
def test_a_rate_limit_is_waited_out_and_shown(hub, path, monkeypatch, cli):
    clock = Mock(wraps=time, sleep=hub.pass_time)
    for module in ("huggingface_hub.utils._http", "tokenizer_lib.hub.rate_limit"):
        monkeypatch.setattr(f"{module}.time", clock)
    hub.limit_rate(path, seconds=70)
    steps = []
    with waits_shown(steps.append):
        assert read(hub, ["a.txt", "b.txt"]) == ["a.txt", "b.txt"]
    assert list(map(str, steps)) == ["Waiting 71 seconds for the Hub's rate limit"]

    hub.limit_rate(path, seconds=7)
    assert "Waiting 8 seconds for the Hub's rate limit" in cli("corpus", "--dataset", "some/set").err
