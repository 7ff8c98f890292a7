"""What appears in a run's output place while it works is never deleted, and neither is the run's own result."""

from pathlib import Path

import pytest

import tokenizer_lib as tl
from tests.support.small import prose, small
from tokenizer_lib import files
from tokenizer_lib.cli import output

COMMANDS = {
    "train": "train text.txt --vocab-size 300",
    "extend": "extend base text.txt --new-tokens 3",
    "trim": "trim base text.txt --vocab-size 300",
    "tokenize": "tokenize base text.txt",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small("bpe").save("base")
    Path("text.txt").write_text("\n".join(prose()), encoding="utf-8")


@pytest.fixture
def meanwhile(monkeypatch):
    """Do something at a command's first report of progress."""
    return lambda act: monkeypatch.setattr(output, "silent", once(act))


def once(act):
    waiting = [act]
    return lambda step: waiting and waiting.pop()()


def save_notes():
    Path("out").mkdir(exist_ok=True)
    Path("out/notes.md").write_text("mine")


@pytest.mark.parametrize("overwrite", [(), ("--overwrite",)])
@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_a_file_that_is_saved_into_the_folder_stays(cli, meanwhile, command, overwrite):
    meanwhile(save_notes)
    outcome = cli(*command.split(), "--out", "out", *overwrite)
    assert (outcome.code, "out-2" in outcome.err, "notes.md" in outcome.err) == (2, True, True)
    assert Path("out/notes.md").read_text() == "mine"
    assert len(tl.load("out-2")) >= 300


def test_of_two_runs_into_one_new_folder_both_results_stay():
    def write(text, **options):
        return tl.write_tokens(small("bpe"), [text], "out", validation=0, **options)

    with pytest.raises(tl.OutputError, match=r"saved as .*out-2"):
        write("the slower one", progress=once(lambda: write("quick")))
    sizes = [Path(name, "train.bin").stat().st_size // 2 - 1 for name in ("out", "out-2")]
    assert sizes == [len(small("bpe").encode(text)) for text in ("quick", "the slower one")]


def test_a_file_that_takes_the_name_stays(cli, meanwhile):
    meanwhile(lambda: Path("counts.parquet").write_text("mine"))
    assert cli("count-words", "text.txt", "--out", "counts.parquet").code == 2
    assert (Path("counts.parquet").read_text(), len(tl.WordCounts.load("counts-2.parquet")) > 100) == ("mine", True)


def test_a_file_that_comes_between_the_last_check_and_the_swap_stays(monkeypatch):
    small("unigram").save("out")
    swap = files.Draft.swap
    monkeypatch.setattr(files.Draft, "swap", lambda *arguments: (save_notes(), swap(*arguments)))
    with pytest.raises(tl.OutputError, match=r"notes\.md"):
        small("bpe").save("out", overwrite=True)
    assert (Path("out/notes.md").exists(), tl.load("out").kind, tl.load("out-2").kind) == (True, "unigram", "bpe")


def test_a_file_that_is_saved_into_the_current_folder_stays(monkeypatch):
    Path("out").mkdir()
    monkeypatch.chdir("out")
    with pytest.raises(tl.OutputError, match=r"notes\.md"):
        tl.write_tokens(small("bpe"), ["text"], ".", progress=once(lambda: Path("notes.md").write_text("mine")))
    assert sorted(path.name for path in Path().iterdir()) == ["notes.md", "out-2"]


def test_shards_that_are_copied_in_stay():
    def copy_in():
        Path("out").mkdir(exist_ok=True)
        Path("out/metadata.tokens.9.json").write_text("{}")

    def progress(step):
        if step.unit == "shards":
            copy_in()

    with pytest.raises(tl.OutputError, match="out-2"):
        tl.pack("text.txt", "text.txt", "out", tokenizer="base", progress=progress)
    assert Path("out/metadata.tokens.9.json").exists()
    assert next(tl.read_batches("out/out-2"))["src"].size
