import shutil

import pytest
from huggingface_hub import SpaceCard
from packaging.requirements import Requirement

import tokenizer_lib as tl
from tests.support.needs import ROOT
from tokenizer_lib.export.shipped import SHIPPED_NAMES
from tokenizer_lib.export.space import space_files

SPACE_COLOURS = {"red", "yellow", "green", "blue", "indigo", "purple", "pink", "gray"}


def test_one_command_publishes_a_space_in_one_commit(cli, hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", hub.TOKEN)
    published = cli("publish-space", "workbench", "--public", "--json").json
    space = hub.repos["spaces/tester/workbench"]
    assert (space.commits, space.private, published["url"]) == (1, False, f"{hub.url}/spaces/tester/workbench")
    assert space.files["app.py"] == (ROOT / "app.py").read_bytes()
    assert sorted(space.files) == sorted(cli("publish-space", "workbench", "--dry-run", "--json").json["files"])


def test_publishing_again_needs_a_yes_and_removes_modules_that_are_gone(cli, hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", hub.TOKEN)
    assert cli("publish-space", "workbench").code == 0
    space = hub.repos["spaces/tester/workbench"]
    space.files |= {"tokenizer_lib/web/tasks/gone.py": b"", "notes.md": b""}
    refused = cli("publish-space", "workbench")
    assert (refused.code, space.commits, space.private) == (2, 1, True)
    assert "--overwrite" in refused.err
    assert cli("publish-space", "workbench", "--yes").code == 0
    assert set(space.files) - set(space_files()) == {"notes.md"}


@pytest.fixture
def card():
    readme = (ROOT / "README.md").read_bytes()
    assert space_files()["README.md"] == readme
    assert readme.startswith(b"---\n")
    return SpaceCard(readme.decode()).data


def test_the_readme_configures_a_space(card):
    assert (card.sdk, card.python_version, card.app_file) == ("gradio", "3.12", "app.py")
    assert card.title and len(card["short_description"]) <= 60
    assert {card["colorFrom"], card["colorTo"]} <= SPACE_COLOURS
    assert (card["hf_oauth"], card["hf_oauth_scopes"]) == (True, ["contribute-repos", "gated-repos"])


def test_the_readme_asks_for_a_gradio_that_the_requirements_allow(card):
    requirements = map(Requirement, (ROOT / "requirements.txt").read_text().splitlines())
    assert card.sdk_version in next(one for one in requirements if one.name == "gradio").specifier


def test_every_file_of_the_package_goes_along():
    files = (file for file in (ROOT / "tokenizer_lib").rglob("*") if file.is_file() and "__pycache__" not in file.parts)
    assert {file.relative_to(ROOT).as_posix() for file in files} - set(space_files()) == {"tokenizer_lib/py.typed"}


def test_a_users_own_files_stay_behind(tmp_path):
    for name, content in space_files().items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    for own in (
        "trained_tokenizers/mine",
        "trained_tokenizers/sample-of-mine",
        "tokenizer_lib/trained_tokenizers/mine",
    ):
        shutil.copytree(tmp_path / "trained_tokenizers" / SHIPPED_NAMES[0], tmp_path / own)
    (tmp_path / ".env").write_text("SECRET=1")
    assert space_files(tmp_path).keys() == space_files().keys()


def test_an_installed_copy_says_that_it_needs_a_checkout(tmp_path):
    with pytest.raises(tl.WorkbenchError, match=r"has no app\.py\. Clone"):
        space_files(tmp_path)
