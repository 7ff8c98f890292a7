import json
from dataclasses import replace

import pytest

from tests.support.small import small
from tokenizer_lib import settings
from tokenizer_lib.errors import TokenizerError, WorkbenchError
from tokenizer_lib.web.server.workspace import Workspace
from tokenizer_lib.web.state.shelf import Shelf


@pytest.fixture
def shelf(tmp_path):
    return Shelf(replace(settings.current(), hosted=False, saved_folder=tmp_path / "saved"), Workspace(tmp_path))


@pytest.fixture
def folder(tmp_path):
    return small("bpe").save(tmp_path / "made")


def test_the_same_files_are_one_entry_whatever_it_is_called(shelf, folder):
    assert [shelf.add(folder, "a"), shelf.add(folder, "b")] == ["a", "a"]
    shelf.rename("a", "c")
    assert shelf.add(folder, "a") == shelf.name_for("a", small("bpe")) == "c"


def test_other_files_never_take_the_place_of_an_entry(shelf, folder, tmp_path):
    shelf.add(folder, "a-600")
    (tmp_path / "saved" / "a-600" / "notes.txt").write_text("mine")
    assert shelf.name_for("a", small("bpe")) == shelf.add(folder, "a-600") == "a-600-2"
    assert shelf.add(small("wordpiece").save(tmp_path / "other"), "a-600") == "a-600-3"
    assert (tmp_path / "saved" / "a-600" / "notes.txt").read_text() == "mine"


def test_a_name_that_has_gone_says_what_became_of_it(shelf, folder):
    held = shelf.find(shelf.add(folder, "small"))
    shelf.rename("small", "large")
    with pytest.raises(WorkbenchError, match="small is now called large"):
        shelf.refuse_if_gone("small")
    with pytest.raises(TokenizerError, match="has been replaced, renamed or deleted"):
        held.open()


def test_a_folder_with_a_ledger_of_version_1_opens_whole(shelf, folder, tmp_path):
    shelf.add(folder, "large")
    made = {"large": {"origin": "ab12", "kept": False, "stamp": 1}}
    ledger = {"format_version": 1, "made": made, "gone": {"small": "was replaced by large"}}
    (tmp_path / "saved" / ".page.json").write_text(json.dumps(ledger))
    shelf.rename("large", "larger")
    assert list(shelf.own()) == ["larger"]
    with pytest.raises(WorkbenchError, match="small was replaced by large"):
        shelf.refuse_if_gone("small")


@pytest.mark.parametrize("name", ["sample-code-bpe", "../made", ".page.json", ""])
def test_only_the_visitors_own_can_be_renamed_or_deleted(shelf, folder, name):
    shelf.add(folder, "mine")
    for change in (lambda: shelf.delete(name), lambda: shelf.rename(name, "other")):
        with pytest.raises(WorkbenchError, match="not one of your own"):
            change()


def test_the_short_list_keeps_a_name_that_a_deleted_upload_had(shelf, folder):
    for name in ("gpt-4o", "mine"):
        shelf.delete(shelf.add(folder, name))
    shelf.refuse_if_gone("gpt-4o")
    with pytest.raises(WorkbenchError, match="mine was deleted"):
        shelf.refuse_if_gone("mine")
