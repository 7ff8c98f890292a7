"""The manual's examples run, and what it lists is what there is."""

import dataclasses
import re

import pytest
import typer

import tokenizer_lib as tl
from tests.support.chats import seeded_records, write_jsonl
from tests.support.manual import blocks, command_lines, follow
from tests.support.needs import BERT, GPT2, ROBERTA, ROOT, SMOLLM2, T5, pretrained
from tokenizer_lib.cli import build_app
from tokenizer_lib.corpus import aligned_sample
from tokenizer_lib.settings import Limits

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These two are followed on real corpora, in tests/jobs_end_to_end.
WHOLE_JOBS = ("walkthrough.md", "recipes.md")
WITH_EXAMPLES = [page for page in PAGES if blocks(page.read_text(), "python", "bash") and page.name not in WHOLE_JOBS]


def commands(group=None, words=()):
    for name, command in (group or typer.main.get_command(build_app())).commands.items():
        yield from commands(command, (*words, name)) if hasattr(command, "commands") else [((*words, name), command)]


def flags_of(command):
    return {flag for option in command.params for flag in (*option.opts, *option.secondary_opts) if flag[:2] == "--"}


@pytest.fixture
def example_files(tmp_path, monkeypatch):
    import pandas as pd

    for repo in (GPT2, BERT, ROBERTA, T5, SMOLLM2):
        pretrained(repo)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOKENIZER_WORKBENCH_SAVED_FOLDER", str(tmp_path / "trained_tokenizers"))
    notes = [" ".join(paragraph.split()) for paragraph in tl.sample_corpus("manual")]
    (tmp_path / "corpus.txt").write_text("\n".join(notes), encoding="utf-8")
    pd.DataFrame({"id": range(len(notes)), "text": notes}).to_csv(tmp_path / "notes.csv", index=False)
    write_jsonl(tmp_path / "chats.jsonl", seeded_records(60))
    for ending, language in (("en", "English"), ("fr", "French")):
        (tmp_path / f"train.{ending}").write_text("\n".join(aligned_sample()[language]), "utf-8")


@pytest.mark.usefixtures("example_files")
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
@pytest.mark.slow
def test_the_examples_run(page, cli):
    follow(page.read_text(), cli)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_files_that_are_named_exist(page):
    named = re.findall(r"`(\w+/[a-z_/]+\.pyi?)`", page.read_text())
    assert [name for name in named if not (ROOT / name).exists() and not (ROOT / "tokenizer_lib" / name).exists()] == []


def test_commands_that_are_shown_but_not_run_have_real_flags():
    known = dict(commands())
    lines = [words for page in PAGES for _, code in blocks(page.read_text(), "sh") for words in command_lines(code)]
    ours = [words[1:] for words in lines if words[0] == "tokenizer-workbench"]
    assert ours
    for words in ours:
        command = known.get(tuple(words[:2])) or known[words[0],]
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= {"--help", *flags_of(command)}


def test_the_reference_names_every_command_and_every_public_name():
    reference = (ROOT / "docs" / "reference.md").read_text()
    assert [words for words, _ in commands() if not re.search(f"`{' '.join(words)}[ `]", reference)] == []
    assert [name for name in tl.__all__ if not re.search(rf"`{name}\b", reference)] == []


def test_the_readme_lists_every_page():
    assert {page.name for page in PAGES[1:]} == set(re.findall(r"docs/([\w-]+\.md)", PAGES[0].read_text()))


def test_every_limit_is_listed_with_its_default():
    listed = re.findall(r"^\| `(\w+)` \| (\d+) \|", (ROOT / "docs" / "hosting.md").read_text(), re.MULTILINE)
    assert {name.lower(): int(value) for name, value in listed} == dataclasses.asdict(Limits())
