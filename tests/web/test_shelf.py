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


def test_the_same_origin_is_one_entry_whatever_it_is_called(shelf, folder):
    assert [shelf.add(folder, "a", "one"), shelf.add(folder, "b", "one")] == ["a", "a"]
    shelf.rename("a", "c")
    assert shelf.add(folder, "a", "one") == "c"


def test_a_variation_replaces_only_a_parent_that_the_page_made_and_nobody_kept_or_changed(shelf, folder, tmp_path):
    small("bpe").save(tmp_path / "saved" / "by-hand")
    for name in ("plain", "kept", "edited"):
        shelf.add(folder, name, name)
    shelf.keep("kept")
    (tmp_path / "saved" / "edited" / "notes.txt").write_text("mine")

    for name in ("plain", "kept", "edited", "by-hand"):
        shelf.add(folder, name, f"new {name}", parent=name)
    assert set(shelf.own()) == {"plain", "kept", "kept-2", "edited", "edited-2", "by-hand", "by-hand-2"}
    assert (shelf.name_of("plain"), shelf.name_of("new plain")) == (None, "plain")


def test_two_jobs_at_once_hold_different_names(shelf, folder):
    with shelf.slot("a", "one") as first, shelf.slot("a", "two") as second:
        assert [shelf.fill(second, folder), shelf.fill(first, folder)] == [second.name, first.name] == ["a-2", "a"]


def test_a_name_that_has_gone_says_what_became_of_it(shelf, folder):
    held = shelf.find(shelf.add(folder, "small", "one"))
    shelf.add(folder, "large", "two", parent="one")
    with pytest.raises(WorkbenchError, match="small was replaced by large"):
        shelf.refuse_if_gone("small")
    with pytest.raises(TokenizerError, match="has been replaced, renamed or deleted"):
        held.open()


@pytest.mark.parametrize("name", ["sample-code-bpe", "../made", ".page.json", ""])
def test_only_the_visitors_own_can_be_renamed_or_deleted(shelf, folder, name):
    shelf.add(folder, "mine", "one")
    for change in (lambda: shelf.delete(name), lambda: shelf.rename(name, "other")):
        with pytest.raises(WorkbenchError, match="not one of your own"):
            change()


def test_the_short_list_keeps_a_name_that_a_deleted_upload_had(shelf, folder):
    for name in ("gpt-4o", "mine"):
        shelf.delete(shelf.add(folder, name, name))
    shelf.refuse_if_gone("gpt-4o")
    with pytest.raises(WorkbenchError, match="mine was deleted"):
        shelf.refuse_if_gone("mine")
