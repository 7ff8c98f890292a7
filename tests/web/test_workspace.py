import os
import time

import pytest

from tokenizer_lib.errors import LimitError
from tokenizer_lib.settings import Limits
from tokenizer_lib.web.server.fetcher import trim_cache
from tokenizer_lib.web.server.workspace import Workspaces


def fill(folder, size, *, idle=0):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "file").write_bytes(bytes(size))
    os.utime(folder, (time.time() - idle,) * 2)
    return folder


def test_what_a_browser_sends_never_becomes_a_path(tmp_path):
    workspace = Workspaces(tmp_path / "root", Limits()).of("../../outside")
    folder = workspace.new_folder("uploads")
    assert workspace.folder.parent == tmp_path / "root"
    assert workspace.find_folder("uploads", folder.name) == folder
    assert [workspace.find_folder("uploads", name) for name in ("..", "", str(folder), None)] == [None] * 4


def test_work_is_deleted_after_its_time_and_a_visit_puts_that_off(tmp_path):
    workspaces = Workspaces(tmp_path, Limits(keep_seconds=100))
    gone, back = (fill(workspaces.of(key).folder, 10, idle=200) for key in ("gone", "back"))
    workspaces.of("back")
    workspaces.sweep()
    assert (gone.exists(), back.exists()) == (False, True)


def test_one_visitor_cannot_pass_their_share_of_the_disk(tmp_path):
    workspaces = Workspaces(tmp_path, Limits(visitor_bytes=100))
    fill(workspaces.of("a").folder, 60)
    workspaces.reserve(workspaces.of("b"), 60)
    with pytest.raises(LimitError, match="Delete my work"):
        workspaces.reserve(workspaces.of("a"), 60)


def test_a_full_disk_drops_the_longest_absent_but_nobody_who_is_here(tmp_path):
    workspaces = Workspaces(tmp_path, Limits(disk_bytes=100))
    absent, here = fill(workspaces.of("absent").folder, 40, idle=1000), fill(workspaces.of("here").folder, 40)
    workspaces.sweep()

    workspaces.reserve(workspaces.of("new"), 50)
    assert (absent.exists(), here.exists()) == (False, True)
    with pytest.raises(LimitError, match="disk is full"):
        workspaces.reserve(workspaces.of("new"), 70)


def test_the_cache_of_pretrained_tokenizers_drops_the_least_recently_used(tmp_path):
    for name, idle in (("old", 300), (".draft", 200), ("middle", 100), ("new", 0)):
        fill(tmp_path / name, 40, idle=idle)
    trim_cache(tmp_path, 100)
    assert sorted(entry.name for entry in tmp_path.iterdir()) == [".draft", "new"]
