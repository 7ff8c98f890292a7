import json
import os
import subprocess
import sys

import pytest

import tokenizer_lib as tl
from tests.support.exports import made, run_snippet
from tests.support.small import prose
from tests.support.stand_in_hub import Reply, Repo


@pytest.fixture
def saved(tmp_path):
    return made("bpe").save(tmp_path / "mine")


@pytest.fixture
def logged_in(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", hub.TOKEN)
    return hub


def test_export_prints_the_read_back_and_lines_that_run(cli, saved, tmp_path):
    (tmp_path / "notes.txt").write_text("one line\nand another\n")
    outcome = cli("export", saved, "--to", "tiktoken", "--out", tmp_path / "ranks", "--corpus", tmp_path / "notes.txt")
    report, _, snippet = outcome.out.partition("\n\n")
    assert "Read back by tiktoken: the same ids on 2 texts" in report
    assert run_snippet(snippet)["ids"] == made("bpe").encode("Hello world")


def test_export_reports_as_json(cli, saved, tmp_path):
    report = cli("export", saved, "--to", "json", "--out", tmp_path / "alone.json", "--json").json
    assert (report["files"], report["read_back"]["agrees"]) == (["alone.json"], True)


def test_a_file_name_alone_chooses_its_format(cli, saved, tmp_path):
    assert cli("export", saved, "--out", tmp_path / "alone.json", "--json").json["format"] == "json"
    assert (tmp_path / "alone.json").is_file()
    assert "as sentencepiece" in cli("export", saved, "--out", tmp_path / "mine.model").err


def test_export_without_a_target_lists_what_can_hold_the_tokenizer(cli, saved):
    assert "tiktoken       yes" in cli("export", saved).out
    refusals = {choice["name"]: choice["refusal"] for choice in cli("export", saved, "--json").json}
    assert (refusals["merges"], refusals["vocab"]) == (None, "It holds only WordPiece, and this tokenizer is bpe.")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--to", "vocab", "--out", "x"], "It can be exported as transformers, json, tiktoken"),
        (["--to", "onnx", "--out", "x"], "no export format 'onnx'"),
        (["--to", "json"], "--out"),
        (["--out", "x" * 300 + ".json"], "Cannot write"),
        (["--format", "tiktoken", "--out", "x"], "--to"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(cli, saved, words, message, monkeypatch):
    monkeypatch.chdir(saved.parent)
    outcome = cli("export", saved, *words)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize(("answer", "commits"), [(True, 2), (False, 1)])
def test_push_asks_at_a_terminal_before_replacing(cli, saved, logged_in, monkeypatch, answer, commits):
    assert cli("push", saved, "mine", "--json").json["private"]
    assert "--overwrite" in cli("push", saved, "mine").err
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda question, err: "already has README.md" in question and answer)
    assert cli("push", saved, "mine").code == (0 if answer else 2)
    assert logged_in.repos["tester/mine"].commits == commits


def add_dataset(hub):
    rows = "".join(json.dumps({"text": text}) + "\n" for text in prose())
    hub.repos["datasets/someone/manual"] = Repo({"train.jsonl": rows.encode()})
    return ["train", "--dataset", "someone/manual", "--rows", 200, "--preset", "albert"]


@pytest.mark.slow
def test_one_command_trains_albert_on_a_dataset_and_pushes_it_for_autotokenizer(cli, logged_in, tmp_path):
    outcome = cli(*add_dataset(logged_in), "--out", tmp_path / "albert", "--push", "tester/albert")
    assert outcome.code == 0, outcome.err
    repo, ours = logged_in.repos["tester/albert"], tl.load(tmp_path / "albert")
    assert (repo.private, repo.commits, ours.provenance.corpus["documents"]) == (True, 1, 200)
    assert "Bytes per token" in repo.files["README.md"].decode()
    texts = ["Hello Paris café", "``quoted'' 語", *prose()[200:220]]
    code = (
        "import json, sys, transformers; texts = json.load(sys.stdin); "
        "print(json.dumps(dict(transformers.AutoTokenizer.from_pretrained('tester/albert')(texts, texts[::-1]))))"
    )
    # The Hub client reads its address once, at import.
    answer = subprocess.run(
        [sys.executable, "-c", code],
        input=json.dumps(texts),
        env={**os.environ, "HF_HOME": str(tmp_path / "hf")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert answer.returncode == 0, answer.stderr
    assert json.loads(answer.stdout) == ours(texts, texts[::-1])


def test_a_failed_push_after_training_loses_nothing(cli, logged_in, tmp_path):
    logged_in.routes.insert(0, ("POST", ".*/commit/main", lambda request: Reply(500, {"error": "down"})))
    outcome = cli(*add_dataset(logged_in), "--out", tmp_path / "albert", "--push", "albert")
    assert outcome.code == 2
    del logged_in.routes[0]
    assert cli("push", tmp_path / "albert", "albert").code == 0
    assert "Bytes per token" in logged_in.repos["tester/albert"].files["README.md"].decode()


@pytest.mark.parametrize(("name", "said"), [("x.tiktoken", "--to tiktoken"), ("x.onnx", "No export is a .onnx file")])
def test_a_name_of_another_format_never_gives_a_transformers_folder(cli, tmp_path, name, said):
    outcome = cli("export", "sample-code-bpe", "--out", tmp_path / name)
    assert (outcome.code, said in outcome.err, (tmp_path / name).exists()) == (2, True, False)
    assert cli("export", "sample-code-bpe", "--out", tmp_path / "v1.5", "--json").json["format"] == "transformers"
