import posixpath
import re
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
    assert (card["hf_oauth"], card["hf_oauth_scopes"]) == (True, ["contribute-repos", "gated-repos", "read-repos"])


def test_the_readme_asks_for_a_gradio_that_the_requirements_allow(card):
    requirements = map(Requirement, (ROOT / "requirements.txt").read_text().splitlines())
    assert card.sdk_version in next(one for one in requirements if one.name == "gradio").specifier


def test_every_file_of_the_package_goes_along():
    sent = set(space_files())
    assert any(name.endswith(".o") for name in sent)
    files = (file for file in (ROOT / "tokenizer_lib").rglob("*") if file.is_file() and "__pycache__" not in file.parts)
    assert {file.relative_to(ROOT).as_posix() for file in files} - sent == {"tokenizer_lib/py.typed"}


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


def test_a_space_has_every_file_that_its_pages_link_to_or_its_code_reads():
    files = space_files()
    links = [
        posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
        for name in files
        if name.endswith(".md")
        for target in re.findall(r"\]\((?!https?:)([\w./-]+\.\w+|LICENSE)[#)]", files[name].decode())
    ]
    assert "docs/pictures/train.png" in links
    assert [link for link in links if link not in files] == []
    package = [file for file in (ROOT / "tokenizer_lib").rglob("*.*") if "__pycache__" not in file.parts]
    assert [file.name for file in package if file.relative_to(ROOT).as_posix() not in files] == ["py.typed"]


def test_the_hosting_page_says_what_a_space_costs():
    assert "A CPU Space needs a paid" in (ROOT / "docs" / "hosting.md").read_text()


@pytest.mark.parametrize(
    ("name", "last_wheel", "later"), [("sentencepiece", "0.2.2", "0.2.3"), ("numba", "0.62.1", "0.63.0")]
)
def test_an_intel_mac_is_asked_only_for_releases_that_have_wheels_for_it(name, last_wheel, later):
    lines = map(Requirement, (ROOT / "requirements.txt").read_text().splitlines())
    mac = {"sys_platform": "darwin", "platform_machine": "x86_64"}
    wanted = [one.specifier for one in lines if one.name == name and (not one.marker or one.marker.evaluate(mac))]
    assert [all(version in specifier for specifier in wanted) for version in (last_wheel, later)] == [True, False]
