"""With no options, the page, the command and the library make the same files from the same text."""

import csv
import io
import random

import pytest
from playwright.sync_api import expect

import tokenizer_lib as tl
from tests.support.needs import BERT, GPT2, ROBERTA, SMOLLM2, T5, pretrained, shared_lines
from tests.support.parallel_text import folder_bytes


def sentences(chance, name):
    return chance.sample(shared_lines(name), chance.randrange(300, 600))


def hindi(chance):
    return "\n".join(sentences(chance, "flores200/hin_Deva.dev.txt")) + "\n"


def indented(chance):
    lines = sentences(chance, "flores200/eng_Latn.dev.txt")
    return "".join(f"def step_{number}():\r\n    say({line!r})\r\n\r\n" for number, line in enumerate(lines))


def stories(chance):
    separator = chance.choice(["<|endoftext|>", "</s>", "<|end_of_text|>"])
    lines = sentences(chance, "flores200/est_Latn.dev.txt")
    return "".join("\n".join([*lines[start : start + 4], separator, ""]) for start in range(0, len(lines), 4))


def table(chance):
    text = io.StringIO()
    csv.writer(text).writerows([("id", "text"), *enumerate(sentences(chance, "biomedical/train.txt"))])
    return text.getvalue()


CORPORA = {"hindi.txt": hindi, "indented.txt": indented, "stories.txt": stories, "notes.csv": table}
BASES = dict(zip(CORPORA, random.Random(0).sample([GPT2, ROBERTA, BERT, T5, SMOLLM2], len(CORPORA)), strict=True))


@pytest.fixture(params=CORPORA)
def file(request, tmp_path):
    path = tmp_path / request.param
    path.write_bytes(CORPORA[path.name](random.Random(path.name)).encode())
    return path


@pytest.fixture
def doors(visit, cli, tmp_path):
    """Presses a job's button and runs the command. Both must give what the library wrote to ``library``."""

    class Doors:
        visitor, library = visit(), tmp_path / "library"

        def agree(self, job, area, *command):
            expect(self.visitor.run(job)).to_have_text("")
            (tmp_path / "page").mkdir()
            link = self.visitor[area].get_by_role("link", name="Download").first
            page = self.visitor.download_folder(link, tmp_path / "page")
            assert cli(*command, "--out", tmp_path / "command").code == 0
            assert folder_bytes(tmp_path / "command") == folder_bytes(self.library)
            assert folder_bytes(page) == folder_bytes(self.library)

    return Doors()


def test_train(doors, file):
    pretrained(GPT2)
    doors.visitor.upload_corpus("train-corpus", file)
    tl.train_and_score(tl.read_corpus(file)).tokenizer.save(doors.library)
    doors.agree("train", "train-verdict", "train", file)


def test_extend(doors, file):
    base = BASES[file.name]
    tl.run_extension(pretrained(base), tl.read_corpus(file)).tokenizer.save(doors.library)
    doors.visitor.tab("Adapt", "Extend")
    doors.visitor.upload_corpus("extend-corpus", file)
    doors.visitor.enter("extend-base", base)
    doors.agree("extend", "extend-verdict", "extend", base, file)


def test_trim(doors, file, cli):
    """``tl.trim`` holds nothing out, so the others are told not to."""
    base = BASES[file.name]
    tl.trim(pretrained(base), tl.read_corpus(file), 8000).save(doors.library)
    doors.visitor.tab("Adapt", "Trim")
    doors.visitor.upload_corpus("trim-corpus", file)
    doors.visitor.enter("trim-base", base)
    doors.visitor.fill("trim-size", 8000)
    doors.visitor.unfold("More options", "adapt-trim-view")
    doors.visitor.fill("trim-holdout", 0)
    doors.agree("trim", "trim-verdict", "trim", base, file, "--vocab-size", 8000, "--holdout", 0)


def test_tokenize(doors, file):
    base = BASES[file.name]
    tl.write_tokens(pretrained(base), tl.read_corpus(file), doors.library)
    doors.visitor.tab("Pack", "Token files")
    doors.visitor.upload_corpus("tokens-corpus", file)
    doors.visitor.enter("tokens-tokenizer", base)
    doors.agree("tokens", "tokens-result", "tokenize", base, file)


@pytest.mark.parametrize("language", ["hin_Deva", "est_Latn"])
def test_pack(doors, tmp_path, language):
    rows = random.Random(language).sample(range(900), 400)
    files = {"src": tmp_path / "a.en", "tgt": tmp_path / f"a.{language[:2]}"}
    for path, name in zip(files.values(), ("eng_Latn", language), strict=True):
        lines = shared_lines(f"flores200/{name}.dev.txt")
        path.write_text("".join(lines[row] + "\n" for row in rows), encoding="utf-8")
    tl.pack(*files.values(), doors.library)
    doors.visitor.tab("Pack", "Parallel text")
    for side, path in files.items():
        doors.visitor.upload(f"pack-{side}", path)
        expect(doors.visitor[f"pack-{side}"].get_by_role("status")).to_have_text(path.name)
    doors.agree("pack", "pack-result", "pack", "--src", files["src"], "--tgt", files["tgt"])
