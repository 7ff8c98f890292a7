"""The three commands that compare: compare, differences and languages."""

import csv
import shlex

import pytest

import tokenizer_lib as tl
from tests.support.needs import GPT2, pretrained
from tests.support.paper import merging
from tests.support.reports import read_report


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    merging().save("letters")
    merging("a+b").save("pairs")
    (tmp_path / "corpus.txt").write_text("abc ab\nab.\nc\n")
    (tmp_path / "train.en").write_text("ab\nab\n")
    (tmp_path / "train.fr").write_text("abc\nabc\n")
    return tmp_path


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as table:
        return list(csv.DictReader(table))


def test_compare_leads_with_the_verdict_and_explains_on_request(cli):
    plain = cli("compare", "letters", "pairs", "--corpus", "corpus.txt")
    assert plain.out.startswith("On 3 lines, pairs needs 30% fewer tokens than letters, and loses nothing.")
    assert "saves 30.0%" in plain.out and "Rényi" not in plain.out
    assert "Rényi efficiency: How evenly" in cli("compare", "pairs", "--corpus", "corpus.txt", "--all").out


def test_the_table_has_the_verdicts_saving_also_when_the_baseline_wins(cli):
    shown = cli("compare", "pairs", "letters", "--corpus", "corpus.txt").out
    assert "pairs needs 30% fewer tokens" in shown and "baseline saves 30.0%" in shown


def test_differences_refuses_whole_conversations(cli, folder):
    (folder / "chats.jsonl").write_text('{"messages": [{"role": "user", "content": "abc"}]}')
    outcome = cli("differences", "pairs", "--corpus", "chats.jsonl", "--chat")
    assert (outcome.code, "Leave out --chat" in outcome.err) == (2, True)


def test_compare_gives_json_and_csv_of_what_the_library_gives(cli, folder):
    options = ("--baseline", "pairs", "--context-length", 2, "--json", "--csv", "scores.csv")
    found = cli("compare", "letters", "pairs", "--corpus", "corpus.txt", *options).json
    expected = tl.compare([tl.load("pairs"), tl.load("letters")], tl.read_corpus("corpus.txt"), context_length=2)
    assert [row["tokenizer"] for row in found["scores"]] == list(expected.index)
    for column in ("tokens", "saving", "over_context_share"):
        assert [row[column] for row in found["scores"]] == expected[column].tolist()
        assert [float(row[column]) for row in rows_of(folder / "scores.csv")] == expected[column].tolist()


def test_the_command_in_a_report_writes_the_same_report(cli, folder):
    pretrained(GPT2)
    options = ("--corpus", "corpus.txt", "--baseline", "pairs", "--context-length", 3)
    assert cli("compare", GPT2, "pairs", *options, "--report", "first.html").code == 0
    command = read_report(folder / "first.html").command
    assert f"{GPT2}@{pretrained(GPT2).provenance.hub_commit}" in command
    assert cli(*shlex.split(command)[1:]).code == 0
    assert (folder / "report.html").read_bytes() == (folder / "first.html").read_bytes()


@pytest.mark.parametrize("flag", ["--csv", "--report"])
def test_an_earlier_result_is_kept_unless_asked(cli, folder, flag):
    (folder / "mine").write_text("precious")
    refused = cli("languages", "pairs", flag, "mine")
    assert (refused.code, (folder / "mine").read_text()) == (2, "precious") and "--overwrite" in refused.err
    assert cli("languages", "pairs", flag, "mine", "--overwrite").code == 0
    assert "Hindi" in (folder / "mine").read_text(encoding="utf-8")


@pytest.mark.parametrize("flag", ["--csv", "--report", "--file"])
def test_a_name_that_the_system_refuses_is_a_message_before_any_work(cli, flag):
    outcome = cli("languages", "sample-code-bpe", flag, "x" * 300)
    assert (outcome.code, outcome.out) == (2, "")
    assert "too long" in outcome.err


def test_differences_of_two_lists_words_and_documents(cli, folder):
    arguments = ("differences", "pairs", "letters", "--corpus", "corpus.txt")
    assert "a|b|c" in cli(*arguments).out
    found = cli(*arguments, "--json", "--csv", "out.csv", "--table", "documents").json
    assert [(row["word"], row["gain"]) for row in found["words"]] == [("ab", 2), ("abc", 1)]
    assert [(row["document"], row["gain"]) for row in rows_of(folder / "out.csv")] == [("1", "2"), ("2", "1")]


def test_differences_of_one_lists_the_words_it_splits_worst(cli):
    arguments = ("differences", "letters", "--corpus", "corpus.txt", "--top", 1)
    assert "The words that letters splits worst" in cli(*arguments).out
    assert [(row["word"], row["extra_tokens"]) for row in cli(*arguments, "--json").json["words"]] == [("ab", 3)]


def test_a_formula_in_the_corpus_stays_text_in_csv(cli, folder):
    merging(letters="=ab").save("signs")
    merging("a+b", letters="=ab").save("merged")
    (folder / "corpus.txt").write_text("=ab\n")
    cli("differences", "signs", "merged", "--corpus", "corpus.txt", "--csv", "out.csv", "--table", "documents")
    assert rows_of(folder / "out.csv")[0]["text"] == "'=ab"


@pytest.mark.parametrize(
    ("files", "languages"),
    [
        (["train.fr", "train.en"], ["fr", "en"]),
        (["train.*"], ["en", "fr"]),
        (["French=train.fr", "English=train.en"], ["French", "English"]),
    ],
)
def test_languages_are_named_by_their_files_with_english_as_reference(cli, files, languages):
    found = cli("languages", "letters", *(word for file in files for word in ("--file", file)), "--json").json
    assert [row["language"] for row in found["costs"]] == languages
    assert sorted(row["premium"] for row in found["costs"]) == [1, 1.5]


def test_a_line_that_is_blank_in_one_language_is_left_out_of_all(cli, folder):
    (folder / "train.fr").write_text("\nabc\n\n\n")
    outcome = cli("languages", "letters", "--file", "train.*")
    assert "3 · 1.5×" in outcome.out and "Left out 1 line" in outcome.err


@pytest.mark.parametrize(("content", "cause"), [(b"", "is empty"), (b"abc\rabc\r", "ends its lines with CR alone")])
def test_a_language_file_without_lines_is_named_with_the_cause(cli, folder, content, cause):
    (folder / "train.fr").write_bytes(content)
    outcome = cli("languages", "letters", "--file", "train.*")
    assert outcome.code == 2 and f"train.fr {cause}" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare pairs", "Give a corpus"),
        ("compare pairs --corpus corpus.txt --baseline other", "not among those compared"),
        ("compare pairs --corpus corpus.txt --csv same --report same", "a file of its own"),
        ("differences pairs letters other --corpus corpus.txt", "one tokenizer or two"),
        ("differences pairs --corpus corpus.txt --table overlap", "needs two tokenizers"),
        ("differences pairs --corpus corpus.txt --top 0", "at least 1"),
        ("languages pairs --file train.en", "two or more"),
        ("languages pairs --file train.en --file train.en", "given twice"),
        ("languages pairs --file train.en --file corpus.txt", "not aligned"),
        ("languages pairs --file train.en --file train.de", "train.de"),
    ],
)
def test_a_mistake_is_one_message_and_exit_2(cli, arguments, message):
    outcome = cli(*arguments.split())
    assert (outcome.code, outcome.out) == (2, "") and message in outcome.err
