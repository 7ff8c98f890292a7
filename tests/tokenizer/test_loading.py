import json

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

import tokenizer_lib as tl
from tests.support.needs import BERT, GPT2, ROBERTA, SMOLLM2, T5, XLMR, pretrained
from tests.support.small import MODERNBERT, foreign_sentencepiece, numbered, opened, small
from tests.support.stand_in_hub import Repo
from tokenizer_lib.hub.names import SHORTLIST
from tokenizer_lib.tokenizer.probes import probe_texts

BERT_PIECES = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "hello", "paris", "cafe", "##s", ",")


@pytest.fixture
def bare_wordpiece(tmp_path):
    """No decoder, no added tokens and no template."""
    vocab = numbered("[PAD]", "[BOS]", "[EOS]", "[UNK]", "the", "cat", "##s")
    library = Tokenizer(models.WordPiece(vocab, unk_token="[UNK]"))
    library.pre_tokenizer = pre_tokenizers.Whitespace()
    library.save(str(tmp_path / "vocab_en.json"))
    return tmp_path / "vocab_en.json"


def older_bert_files(**config):
    settings = {"tokenizer_class": "BertTokenizer", "do_lower_case": True, **config}
    return {"vocab.txt": "\n".join(BERT_PIECES).encode(), "tokenizer_config.json": json.dumps(settings).encode()}


def written(folder, files):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


@pytest.mark.parametrize("repo", [GPT2, BERT, ROBERTA, XLMR, T5, MODERNBERT])
@pytest.mark.slow
def test_a_pretrained_tokenizer_gives_the_ids_and_roles_of_autotokenizer(repo):
    from transformers import AutoTokenizer

    assert repo in SHORTLIST
    ours, theirs = pretrained(repo), AutoTokenizer.from_pretrained(repo)
    texts = probe_texts(ours)
    assert dict(zip(texts, ours.encode_batch(texts), strict=True)) == {text: theirs.encode(text) for text in texts}
    assert (ours.pad_token_id, ours.eos_token_id) == (theirs.pad_token_id, theirs.eos_token_id)


def test_a_repos_own_file_wins_over_the_pipeline_that_its_class_would_rebuild():
    """SmolLM2 cuts off every digit, which GPT-2's class in transformers 5 leaves out."""
    from huggingface_hub import hf_hub_download

    ours, file = pretrained(SMOLLM2), Tokenizer.from_file(hf_hub_download(SMOLLM2, "tokenizer.json"))
    assert ours.encode_batch(probe_texts(ours)) == [encoding.ids for encoding in file.encode_batch(probe_texts(ours))]


def test_a_model_that_refuses_type_ids_is_given_none(tmp_path):
    folder = small("wordpiece").save(tmp_path / "saved")
    assert "token_type_ids" in tl.load(folder).model_input_names
    (folder / "config.json").write_text('{"model_type": "distilbert"}')
    (folder / "tokenizer_config.json").write_text("{}")
    tokenizer = tl.load(folder)
    assert (tokenizer.provenance.model_type, tokenizer.model_input_names) == (
        "distilbert",
        ["input_ids", "attention_mask"],
    )


def test_padding_baked_into_a_file_is_cleared_and_recorded():
    tokenizer = pretrained("sentence-transformers/all-MiniLM-L6-v2")
    assert (len(tokenizer.encode("hi", add_special_tokens=False)), len(tokenizer.encode("hi"))) == (1, 3)
    assert len(tokenizer.encode("hi " * 300)) == 302
    assert tokenizer.provenance.baked_lengths == ("padding", "truncation")


def test_dropout_saved_in_a_file_is_switched_off_and_recorded(tmp_path):
    tokenizer = opened(Tokenizer(models.BPE(numbered("a", "b", "ab"), [("a", "b")], dropout=0.9)), tmp_path)
    assert tokenizer.encode("ab" * 50) == [2] * 50
    assert tokenizer.provenance.baked_dropout == pytest.approx(0.9)
    saved = json.loads((tokenizer.save(tmp_path / "saved") / "tokenizer.json").read_bytes())
    assert saved["model"]["dropout"] is None


def test_a_bare_json_gets_roles_and_a_decoder(bare_wordpiece):
    tokenizer = tl.load(bare_wordpiece)
    assert tokenizer.roles == tl.Roles(pad="[PAD]", bos="[BOS]", eos="[EOS]", unk="[UNK]")
    assert tokenizer.decode([1, 4, 5, 6, 2, 0], skip_special_tokens=True) == "the cats"
    assert (tokenizer.name, tokenizer.encode("the cats")) == ("vocab_en", [4, 5, 6])


def test_an_added_word_does_not_keep_a_bare_json_from_its_roles(bare_wordpiece):
    library = Tokenizer.from_file(str(bare_wordpiece))
    library.add_tokens(["dog"])
    assert opened(library, bare_wordpiece.parent).roles.pad == "[PAD]"


@pytest.mark.parametrize("kind", ["bpe", "char-bpe", "unigram", "wordpiece"])
def test_the_decoder_that_a_file_lacks_is_worked_out(kind, tmp_path):
    saved = json.loads(small(kind).library.to_str()) | {"decoder": None}
    tokenizer = opened(Tokenizer.from_str(json.dumps(saved)), tmp_path)
    text = "the unusual objects" if kind == "wordpiece" else " the naïve\nobjects"
    assert tokenizer.decode(tokenizer.encode(text, add_special_tokens=False)) == text


def test_a_template_wraps_texts_and_pairs(bare_wordpiece):
    tokenizer = tl.load(bare_wordpiece, template="[BOS] A [EOS]")
    assert (tokenizer.encode("cat"), tokenizer.encode("cat", "the")) == ([1, 5, 2], [1, 5, 2, 4, 2])


@pytest.mark.parametrize(
    ("options", "message"),
    [({"template": "[CLS] A"}, r"\[CLS\], which is not a special token"), ({"pair_template": "A B"}, "Give both")],
)
def test_a_template_that_makes_no_sense_is_refused(bare_wordpiece, options, message):
    with pytest.raises(tl.WorkbenchError, match=message):
        tl.load(bare_wordpiece, **options)


@pytest.mark.parametrize("place", ["vocab_en.json", "trained_tokenizers/vocab_en.json"])
def test_a_missing_file_is_fetched_into_its_place_once(hub, bare_wordpiece, tmp_path, place):
    hub.repos["me/vocabularies"] = Repo({place: bare_wordpiece.read_bytes()})
    target = tmp_path / "trained_tokenizers" / "vocab_en.json"
    assert tl.load(target, repo="me/vocabularies").encode("cats") == [5, 6]
    assert [file.name for file in target.parent.iterdir()] == ["vocab_en.json"]
    hub.requests.clear()
    assert tl.load(target, repo="me/vocabularies").encode("cats") == [5, 6]
    assert hub.requests == []


def test_a_file_that_the_repo_lacks_too_is_refused_and_not_made(hub, tmp_path):
    hub.repos["me/vocabularies"] = Repo({"README.md": b"hi"})
    with pytest.raises(tl.HubError, match=r"has no file vocab_en\.json either"):
        tl.load(tmp_path / "vocab_en.json", repo="me/vocabularies")
    assert list(tmp_path.iterdir()) == []


def test_a_folder_its_json_and_its_model_all_open(tmp_path):
    tokenizer = small("sentencepiece-bpe")
    folder = tokenizer.save(tmp_path / "notes")
    ids = tokenizer.encode("the café", add_special_tokens=False)
    for source in (folder, str(folder), folder / "tokenizer.json", folder / "tokenizer.model"):
        loaded = tl.load(source)
        assert (loaded.name, loaded.kind) == ("notes", "sentencepiece-bpe")
        assert loaded.encode("the café", add_special_tokens=False) == ids


def test_a_repo_without_tokenizer_json_gives_the_ids_of_autotokenizer(hub, tmp_path):
    from transformers import AutoTokenizer

    hub.repos["old/bert"] = Repo(older_bert_files())
    theirs = AutoTokenizer.from_pretrained(written(tmp_path, older_bert_files()))
    text = "Hello, Paris cafés ☃"
    assert tl.load("old/bert").encode(text) == theirs.encode(text) == [2, 5, 9, 6, 7, 8, 1, 3]


def test_a_repo_with_only_a_sentencepiece_model_gives_the_ids_of_autotokenizer(hub, tmp_path):
    from transformers import AutoTokenizer

    model = foreign_sentencepiece(tmp_path, pad_id=0, eos_id=1, unk_id=2, bos_id=-1).read_bytes()
    files = {"spiece.model": model, "config.json": b'{"model_type": "t5"}'}
    hub.repos["old/t5"] = Repo(files)
    theirs, text = AutoTokenizer.from_pretrained(written(tmp_path / "t5", files)), "the <extra_id_0> class"
    assert tl.load("old/t5").encode(text) == theirs.encode(text)


@pytest.mark.parametrize("has_json", [True, False])
def test_a_repos_code_is_neither_fetched_nor_run(hub, tmp_path, has_json):
    witness = tmp_path / "ran"
    files = older_bert_files(auto_map={"AutoTokenizer": ["custom.Custom", "custom.Custom"]})
    files["custom.py"] = f"open({str(witness)!r}, 'w')".encode()
    if has_json:
        files["tokenizer.json"] = small("wordpiece").library.to_str().encode()
    hub.repos["odd/custom"] = Repo(files)
    assert tl.load("odd/custom").kind == tl.load(written(tmp_path / "local", files)).kind == "wordpiece"
    assert not witness.exists()
    assert not any("custom.py" in request.path for request in hub.requests)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"config.json": b'{"model_type": "bert"}'}, "holds no tokenizer.json"),
        ({"vocab_en.json": b"{}"}, "If vocab_en.json is one, give that file"),
        ({"vocab.txt": b"a\nb"}, "nothing says how to split words"),
        ({"tokenizer.json": b'{"model": {"ty'}, "damaged or of another format"),
        ({"tokenizer.json": Tokenizer(models.BPE()).to_str().encode()}, "vocabulary is empty"),
        ({"tokenizer.json": b"{}", "tokenizer_config.json": b"[1"}, "tokenizer_config.json is not a JSON object"),
        ({"tokenizer.json": b"{}", "workbench.json": b'{"format_version": 99}'}, "Upgrade Tokenizer Workbench"),
        ({"tokenizer.model": b"version https://git-lfs.github.com/spec/v1"}, "git lfs pull"),
        ({"tokenizer.json": b"version https://git-lfs.github.com/spec/v1"}, "git lfs pull"),
        ({"tokenizer.model": b"90 3906\n97 4"}, "YouTokenToMe"),
        ({"tokenizer.model": b""}, "not a SentencePiece model"),
    ],
)
def test_a_folder_that_is_no_tokenizer_is_refused_with_the_reason(tmp_path, files, message):
    with pytest.raises(tl.TokenizerError, match=message):
        tl.load(written(tmp_path, files))


def test_a_model_whose_unknown_token_is_not_in_its_vocabulary_fails_in_plain_words(tmp_path):
    tokenizer = opened(Tokenizer(models.WordPiece(numbered("a"), unk_token="[UNK]")), tmp_path)
    with pytest.raises(tl.TokenizerError, match="fails on this text"):
        tokenizer.encode("b")


@pytest.mark.parametrize("source", ["./nothing", "nothing.json", "trained_tokenizers/nothing", "a/b/c"])
def test_a_mistyped_path_is_never_sent_to_the_hub(hub, source):
    with pytest.raises(tl.TokenizerError, match="There is no file or folder"):
        tl.load(source)
    assert hub.requests == []


def test_a_shipped_tokenizer_opens_by_name_unless_a_local_one_has_that_name(hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (tl.load("sample-code-bpe").kind, hub.requests) == ("bpe", [])
    small("wordpiece").save("sample-code-bpe")
    assert tl.load("sample-code-bpe").kind == "wordpiece"


def test_a_revision_is_not_ignored_for_a_local_file(bare_wordpiece):
    with pytest.raises(tl.TokenizerError, match="has no revisions"):
        tl.load(bare_wordpiece, revision="v2")


def test_an_object_that_is_no_tokenizer_is_refused_with_what_to_give():
    with pytest.raises(tl.TokenizerError, match="path of a saved tokenizer"):
        tl.train(["a b"], like={"a": 0})
