import shutil
import subprocess

import pytest

from tokenizer_lib.workflows.repeat import command_line, folder_name


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_a_shell_reads_every_word_back_as_it_was(tmp_path):
    words = [
        "my notes.txt",
        "$(touch made)",
        "`touch made`",
        "it's",
        "a\nb'\\!",
        "\x1b[31m",
        "語*",
        "",
        "a\\b",
        "a\\\\b",
        "a\\",
        "a;b&c",
        "~",
        "{a,b}",
    ]
    line = command_line(*words)
    assert line.isprintable()

    script = f"tokenizer-workbench() {{ printf '%s\\0' \"$@\"; }}; {line}"
    printed = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, check=True).stdout
    assert printed.decode().split("\0")[:-1] == words
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "folder"),
    [("My notes (v2)", "My-notes-v2"), ("../../etc", "etc"), ("--help", "help"), ("..", "tokenizer")],
)
def test_a_folder_name_cannot_leave_its_place_or_be_read_as_a_flag(name, folder):
    assert folder_name(name) == folder


def test_usual_words_are_quoted_as_sh_powershell_and_cmd_all_read_them():
    line = command_line("my notes.txt", "<unk> <pad>", "it's", r"C:\data\a.txt", "@x", "en=0.7")
    assert line == r"""tokenizer-workbench "my notes.txt" "<unk> <pad>" "it's" "C:\data\a.txt" "@x" en=0.7"""


@pytest.mark.parametrize(
    ("word", "quoted"),
    [("it's $5", "'it''s $5'"), ("C:\\a b\\", "'C:\\a b\\'"), ("a\n", '"a$([char]::ConvertFromUtf32(10))"')],
)
def test_on_windows_other_words_are_quoted_for_powershell(word, quoted, monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    assert command_line(word) == f"tokenizer-workbench {quoted}"
