import json

import pytest

import tokenizer_lib as tl
from tests.support.needs import SMOLLM2, pretrained, shared_lines
from tests.support.real_tokenizers import shared_case
from tests.support.training import manual
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.workflows.repeat import recipe_arguments

ATOMS = r"\[[^\]]+\]|Br|Cl|[A-Za-z]"
MOLECULES = ["CC(=O)Oc1ccccc1C(=O)O", "C[C@H](N)C(=O)O", "BrCC(Cl)C[NH3+]", "ClC(Br)[C@H](N)[NH3+]"] * 10
HELLO = [{"role": "user", "content": "Hi"}]


def auto(tokenizer, folder):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(tokenizer.save(folder / "saved"))


def test_the_chat_preset_renders_a_conversation_in_transformers_with_no_further_step(tmp_path):
    theirs = auto(tl.train(manual(), preset="chat", vocab_size=500, reserved=3), tmp_path)
    chat = [*HELLO, {"role": "assistant", "content": "Yes", "reasoning_content": "Hm"}]
    answer = "<think>Hm</think>Yes<|im_end|>"
    prompt = f"<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n{answer}\n"
    assert theirs.apply_chat_template(chat, tokenize=False) == prompt
    assert (theirs.pad_token, theirs.eos_token, theirs.bos_token, len(theirs)) == (
        "<|endoftext|>",
        "<|im_end|>",
        None,
        500,
    )

    found = theirs.apply_chat_template(chat, return_assistant_tokens_mask=True)
    learnt = [one for one, counts in zip(found["input_ids"], found["assistant_masks"], strict=True) if counts]
    assert theirs.decode(learnt) == answer
    assert theirs.decode(learnt, skip_special_tokens=True) == "<think>Hm</think>Yes"


@pytest.mark.parametrize("kind", [name for name, kind in KINDS.items() if not kind.sentencepiece])
def test_spare_and_whole_tokens_follow_the_special_ones_and_count_towards_the_size(kind):
    texts = [*manual(), *["so <think> and <|reserved_0|>"] * 50]
    splitting = next(name for name in KINDS[kind].splittings if name != "metaspace")
    mine = tl.train(texts, kind=kind, splitting=splitting, vocab_size=500, reserved=2, whole_tokens=["<think>"])
    first = len(KINDS[kind].special_tokens)
    assert list(mine.get_vocab())[first : first + 3] == ["<|reserved_0|>", "<|reserved_1|>", "<think>"]
    assert mine.vocab_size == mine.highest_id + 1 <= 500
    ids = mine.encode("a<think>b<|reserved_1|>", add_special_tokens=False)
    assert ids.count(first + 2) == ids.count(first + 1) == 1
    assert ids == mine.library.encode("a<think>b<|reserved_1|>", add_special_tokens=False).ids
    text = mine.decode(ids, skip_special_tokens=True)
    assert "<think>" in text
    assert "reserved" not in text


def test_a_template_of_ones_own_is_saved_and_a_broken_one_is_named():
    mine = tl.train(MOLECULES, chat_template="{{ messages[0].content + eos_token }}", vocab_size=260, min_documents=1)
    assert (mine.decode(mine.encode_chat(HELLO)), mine.provenance.notes) == ("Hi<|endoftext|>", ())
    (note,) = tl.train(MOLECULES, chat_template="{% for %}", vocab_size=260, min_documents=1).provenance.notes
    assert note.startswith("Your chat template fails")


def test_sentencepiece_keeps_spare_tokens_as_control_pieces():
    mine = tl.train(manual(), kind="sentencepiece-unigram", vocab_size=500, reserved=2)
    assert mine.special_tokens["<|reserved_1|>"] == 5
    assert mine.backend.processor.is_control(5)


def test_o200k_splitting_saves_a_quarter_of_the_tokens_of_hindi():
    dev, devtest = (shared_lines(f"flores200/hin_Deva.{part}.txt") for part in ("dev", "devtest"))
    o200k, gpt4 = (
        len(tl.train(dev, splitting=splitting, vocab_size=4000).encode_corpus(devtest).ids)
        for splitting in ("o200k", "gpt4")
    )
    assert o200k <= 0.75 * gpt4


@pytest.mark.parametrize("kind", [name for name, kind in KINDS.items() if kind.takes_pattern and name != "char"])
def test_a_pattern_cuts_words_and_keeps_the_text_between_its_matches(kind):
    mine = tl.train(MOLECULES, kind=kind, pattern=ATOMS, vocab_size=400)
    assert [part.text for part in mine.split("BrC(=O)[NH3+]")] == ["Br", "C", "(=", "O", ")", "[NH3+]"]
    assert mine.decode_batch(mine.encode_batch(MOLECULES)) == MOLECULES


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"pattern": "[a"}, "premature end of char-class"),
        ({"pattern": "(?P<atom>C)"}, r"\(\?<name>"),
        ({"pattern": ""}, "1 to 2,000 characters"),
        ({"pattern": r"(\w+\s?)+$"}, "without end"),
        ({"pattern": "(C|CC)+N"}, "without end"),
        ({"pattern": ".", "splitting": "gpt4"}, "Give one"),
        ({"pattern": ".", "kind": "wordpiece"}, "cannot cut words by a pattern"),
        ({"splitting": "pattern"}, "no splitting 'pattern'"),
        ({"chat_template": "template.jinja"}, "not its file's name"),
        ({"chat_template": "chatml"}, r"writes <\|im_start\|> and <\|im_end\|>"),
        ({"preset": "chat", "special_tokens": ["<|endoftext|>", "<|im_end|>"]}, r"writes <\|im_start\|>,"),
        ({"reserved": -1}, "from 0 to 10,000"),
        ({"reserved": 100, "vocab_size": 300}, "at least 357 entries"),
        ({"whole_tokens": ["<|endoftext|>"]}, "listed twice"),
        ({"whole_tokens": ["<think>"], "kind": "sentencepiece-bpe"}, "one after each whole token"),
        ({"whole_tokens": "<think>"}, "Give a list"),
    ],
)
def test_a_bad_recipe_is_refused_with_its_cause_and_nothing_is_printed(fields, words, capfd):
    with pytest.raises(tl.RecipeError, match=words):
        tl.train(MOLECULES, **fields)
    assert capfd.readouterr() == ("", "")


def test_a_pattern_that_only_the_corpus_makes_endless_is_named_too():
    with pytest.raises(tl.RecipeError, match="without end"):
        tl.train(["xy" * 60 + "!"], pattern="(xy|xyxy)+$")


def test_a_pattern_and_a_splitting_replace_each_other():
    by_atoms = tl.PRESETS["chat"].changed(pattern=ATOMS)
    assert by_atoms.changed(splitting="o200k") == tl.PRESETS["chat"]
    assert by_atoms.changed(pattern=None).splitting == "gpt2"
    assert recipe_arguments(by_atoms, preset="chat") == ["--preset", "chat", "--pattern", ATOMS]


def test_a_recipe_for_chat_comes_back_from_its_file():
    saved = json.loads(json.dumps(tl.PRESETS["chat"].to_dict()))
    assert tl.Recipe.from_dict(saved) == tl.PRESETS["chat"]


def test_like_with_other_special_tokens_leaves_out_a_template_that_needs_the_old_ones(tmp_path):
    source = pretrained(SMOLLM2)
    kept = tl.train(manual(), like=source, vocab_size=500)
    assert kept.config["chat_template"] == source.config["chat_template"]

    mine = tl.train(manual(), like=source, vocab_size=500, special_tokens=["<pad>", "</s>"])
    assert "was left out, because it needs <|im_start|> and <|im_end|>" in " ".join(mine.provenance.notes)
    theirs = auto(mine, tmp_path)
    assert (theirs.chat_template, len(theirs)) == (None, 500)


def test_like_leaves_out_a_template_that_asks_for_a_lost_token_by_its_name(tmp_path):
    source = tl.load(shared_case("named-specials"))
    mine = tl.train(manual(), like=source, vocab_size=500, special_tokens=[source.roles.unk])
    assert "image_token" in " ".join(mine.provenance.notes)
    assert len(auto(mine, tmp_path)) == mine.vocab_size
