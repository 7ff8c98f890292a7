import json

import tokenizer_lib as tl
from tests.corpus.documents import paragraph, tmx, word_file

SENTENCES = tl.aligned_sample()["English"]


def is_doubted(tokenizer, path):
    return any("may be optimistic" in note for note in tl.compare([tokenizer], tl.read_corpus(path)).attrs["notes"])


def test_only_an_older_tokenizer_on_an_unknown_document_may_be_optimistic(tmp_path, cli):
    (tmp_path / "same.docx").write_bytes(word_file("".join(map(paragraph, SENTENCES))))
    (tmp_path / "other.docx").write_bytes(word_file("".join(map(paragraph, SENTENCES[1:]))))
    (tmp_path / "other.txt").write_text("\n".join(SENTENCES[1:]), encoding="utf-8")
    tl.train(SENTENCES, vocab_size=300).save(tmp_path / "new")
    assert not is_doubted(tl.load(tmp_path / "new"), tmp_path / "other.docx")
    assert not is_doubted(tl.load("sample-code-bpe"), tmp_path / "other.docx")

    history = json.loads((tmp_path / "new/workbench.json").read_bytes())
    del history["reading_version"]
    (tmp_path / "new/workbench.json").write_text(json.dumps(history))
    tl.load(tmp_path / "new").save(tmp_path / "saved-again")
    older = tl.load(tmp_path / "saved-again")
    assert [is_doubted(older, tmp_path / name) for name in ("other.docx", "same.docx", "other.txt")] == [
        True,
        False,
        False,
    ]
    (tmp_path / "a.tmx").write_text(tmx({"en": "A dog.", "fr": "Un chien."}))
    done = cli("languages", str(tmp_path / "saved-again"), "--file", str(tmp_path / "a.tmx"), "--json")
    assert "The reading of TMX files has changed" in json.loads(done.out)["notes"][0]
