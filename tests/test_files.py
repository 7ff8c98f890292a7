import itertools
import os
from contextlib import nullcontext
from pathlib import Path

import pytest

from tests.support.interrupting import kill, press_ctrl_c, stopped_at
from tokenizer_lib.errors import OutputError
from tokenizer_lib.files import DRAFT_PREFIX, new_file, new_folder

OWN = frozenset({"a", "b"})


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_text() for file in folder.rglob("*") if file.is_file()}


def test_a_file_appears_only_once_it_is_whole(tmp_path):
    with new_file(tmp_path / "deep" / "out.txt") as draft:
        draft.write_text("new")
        assert not (tmp_path / "deep" / "out.txt").exists()
    assert contents(tmp_path) == {"deep/out.txt": "new"}


def test_a_file_is_replaced_only_when_asked_and_only_on_success(tmp_path):
    target = tmp_path / "out.txt"
    target.write_text("old")
    with pytest.raises(OutputError, match="overwrite=True"), new_file(target):
        pass
    with pytest.raises(KeyboardInterrupt), new_file(target, overwrite=True) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"out.txt": "old"}
    with new_file(target, overwrite=True) as draft:
        draft.write_text("new")
    assert contents(tmp_path) == {"out.txt": "new"}


def test_a_crash_leaves_the_old_folder_whole_and_success_leaves_nothing_of_it(tmp_path):
    with new_folder(tmp_path / "out", own_files=OWN) as draft:
        (draft / "a").write_text("old")
    with pytest.raises(RuntimeError), new_folder(tmp_path / "out", overwrite=True, own_files=OWN) as draft:
        (draft / "b").write_text("half")
        raise RuntimeError
    assert contents(tmp_path) == {"out/a": "old"}
    with new_folder(tmp_path / "out", overwrite=True, own_files=OWN) as draft:
        (draft / "b").write_text("new")
    assert contents(tmp_path) == {"out/b": "new"}


def test_a_folder_with_other_files_is_never_replaced(tmp_path):
    (tmp_path / "thesis.tex").write_text("years of work")
    with pytest.raises(OutputError, match=r"such as thesis\.tex"), new_folder(tmp_path, overwrite=True, own_files=OWN):
        pass
    assert contents(tmp_path) == {"thesis.tex": "years of work"}


def test_an_empty_folder_is_free_to_use(tmp_path):
    with new_folder(tmp_path, own_files=OWN) as draft:
        (draft / "a").write_text("new")
    assert contents(tmp_path) == {"a": "new"}


def test_a_target_of_the_wrong_sort_is_refused_in_plain_words(tmp_path):
    (tmp_path / "file").write_text("")
    with pytest.raises(OutputError, match="is a folder"), new_file(tmp_path, overwrite=True):
        pass
    with pytest.raises(OutputError, match="is a file"), new_folder(tmp_path / "file", own_files=OWN):
        pass
    with pytest.raises(OutputError, match="Cannot write"), new_file(tmp_path / "file" / "below"):
        pass


def test_the_current_folder_is_filled_where_it_stands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        with new_folder(".", overwrite=True, own_files=OWN) as draft:
            (draft / name).write_text("new")
        assert [child.name for child in Path().iterdir()] == [name]


def test_a_pipe_is_never_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OutputError, match="device or a pipe"), new_file(tmp_path / "pipe", overwrite=True):
        pass


def test_a_name_that_is_too_long_is_refused_in_plain_words(tmp_path):
    for writing in (new_file(tmp_path / ("x" * 300)), new_folder(tmp_path / ("x" * 300), own_files=OWN)):
        with pytest.raises(OutputError, match="name too long"), writing:
            pass


def replace_folder(target, text="new"):
    with new_folder(target, overwrite=True, own_files=OWN) as draft:
        for name in OWN:
            (draft / name).write_text(text)


def visible(folder):
    return {name: text for name, text in contents(folder).items() if DRAFT_PREFIX not in name}


@pytest.mark.slow
@pytest.mark.parametrize("stop", [press_ctrl_c, kill])
@pytest.mark.parametrize("is_current_folder", [False, True])
def test_no_signal_at_any_step_loses_the_old_folder(tmp_path, monkeypatch, stop, is_current_folder):
    outcomes = set()
    for step in itertools.count():
        replace_folder(target := tmp_path / str(step) / "out", "old")
        monkeypatch.chdir(target if is_current_folder else tmp_path)
        if not stopped_at(step, stop, lambda target=target: replace_folder(target)):
            break
        if stop is kill:  # only a later run can put things back
            with pytest.raises(OutputError, match="already exists"), new_folder(target, own_files=OWN):
                pass
        assert visible(target) in ({"a": "old", "b": "old"}, {"a": "new", "b": "new"})
        outcomes.add(visible(target)["a"])
        replace_folder(target, "later")
        assert [text for text in contents(target.parent).values() if text] == ["later", "later"]
    assert outcomes == {"old", "new"}


@pytest.mark.slow
@pytest.mark.parametrize("stop", [press_ctrl_c, kill])
def test_no_signal_at_any_step_loses_the_old_file(tmp_path, stop):
    def replace_file(target, text="new"):
        with new_file(target, overwrite=True) as draft:
            draft.write_text(text)

    outcomes = set()
    for step in itertools.count():
        replace_file(target := tmp_path / str(step) / "out.txt", "old")
        if not stopped_at(step, stop, lambda target=target: replace_file(target)):
            break
        outcomes.add(target.read_text())
        replace_file(target, "later")
        assert [text for text in contents(target.parent).values() if text] == ["later"]
    assert outcomes == {"old", "new"}


def test_a_later_run_clears_a_killed_runs_draft_and_spares_a_living_ones(tmp_path):
    def die_while_writing():
        with new_file(tmp_path / "killed") as draft:
            draft.write_text("half")
            kill()

    assert stopped_at(None, kill, die_while_writing)
    assert "half" in contents(tmp_path).values()
    with new_file(tmp_path / "slow") as slow:
        slow.write_text("slow")
        with new_file(tmp_path / "quick") as quick:
            quick.write_text("quick")
    assert {child.name: child.read_text() for child in tmp_path.iterdir()} == {"slow": "slow", "quick": "quick"}


@pytest.mark.parametrize(("refusals", "left"), [(2, "new"), (99, "old")])
def test_a_rename_that_is_refused_for_a_moment_is_tried_again(tmp_path, monkeypatch, refusals, left):
    replace_folder(tmp_path / "out", "old")
    tries, replace = itertools.count(), Path.replace

    def as_on_windows(source, target):
        if source.name == "new" and next(tries) < refusals:
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(OutputError, match="Access is denied") if left == "old" else nullcontext():
        replace_folder(tmp_path / "out")
    assert contents(tmp_path) == {"out/a": left, "out/b": left}
