import json

import pytest
from tokenizers import Tokenizer as Library
from tokenizers import models

import tokenizer_lib as tl
from tests.support.exports import made
from tests.support.small import numbered, opened, prose, small
from tokenizer_lib.export import FORMATS

TEXTS = ["the value of it", "A class"]


def edited(tokenizer, folder, change, name="tokenizer.json"):
    file = tokenizer.save(folder / "new") / name
    saved = json.loads(file.read_bytes())
    change(saved)
    file.write_text(json.dumps(saved))
    return tl.load(file.parent)


def test_two_swapped_ids_break_a_model_and_fail_the_command(cli, tmp_path):
    old = small("bpe")
    the, of = old.token_to_id("Ġthe"), old.token_to_id("Ġof")
    new = edited(old, tmp_path, lambda saved: saved["model"]["vocab"].update({"Ġthe": of, "Ġof": the}))
    found = tl.diff(old, new, TEXTS)
    assert sorted(found.entries.values.tolist()) == [["renumbered", " of", of, the], ["renumbered", " the", the, of]]
    assert (found.same, found.status, found.share) == (False, "breaks", 0.5)
    assert (found.example.text, found.example.expected, found.example.found) == (" of", [of], [the])

    result = cli("diff", old.save(tmp_path / "old"), tmp_path / "new")
    assert (result.code, result.out.splitlines()[0]) == (
        1,
        "A model of old would break with new: 2 entries renumbered.",
    )
    assert json.loads(cli("diff", tmp_path / "old", tmp_path / "new", "--json").out)["entries"][0]["old_id"] in (
        the,
        of,
    )
    assert cli("diff", tmp_path / "old", tmp_path / "old").code == 0


@pytest.mark.parametrize(
    ("name", "form"),
    [
        *[("bpe", form) for form in ("json", "tiktoken", "merges", "gguf")],
        *[("chat", "json"), ("chat", "tiktoken"), ("wordpiece", "vocab"), ("char-bpe", "gguf"), ("roberta", "gguf")],
        *[("sentencepiece-bpe", "sentencepiece"), ("sentencepiece-bpe", "json"), ("superword-unigram", "json")],
    ],
)
@pytest.mark.slow
def test_two_formats_of_one_tokenizer_are_the_same(name, form, tmp_path):
    export = tl.export_tokenizer(made(name), form, tmp_path / "out", texts=TEXTS)
    other = tl.load(export.path if FORMATS[form].companions(made(name)) else FORMATS[form].place_in(export.path))
    assert tl.diff(made(name), other).same and tl.diff(other, made(name)).same


@pytest.mark.parametrize("kind", ["bpe", "unigram", "wordpiece"])
def test_an_extension_only_adds_and_the_way_back_breaks(kind):
    new = tl.extend(small(kind), terms=["doxorubicin"], special_tokens=["<|tool|>"])
    found = tl.diff(small(kind), new, ["take doxorubicin", "take it"])
    assert (found.status, found.same, found.share) == ("adds", False, 0.5)
    assert {" doxorubicin", "<|tool|>"} <= set(found.entries["entry"])
    assert tl.diff(new, small(kind), TEXTS).status == "breaks"


@pytest.mark.parametrize("setting", ["truncation", "dropout"])
def test_a_setting_that_other_programs_obey_breaks_only_when_it_is_switched_on(setting, tmp_path):
    def switch_on(saved):
        if setting == "dropout":
            saved["model"]["dropout"] = 0.5
        else:
            saved["truncation"] = {"direction": "Right", "max_length": 8, "strategy": "LongestFirst", "stride": 0}

    new = edited(small("bpe"), tmp_path, switch_on)
    assert tl.diff(small("bpe"), new, TEXTS).status == "breaks"
    assert tl.diff(new, small("bpe"), TEXTS).same


def test_a_replacement_is_tried_on_the_string_that_it_names(tmp_path):
    step = {"type": "Replace", "pattern": {"String": "œ"}, "content": "oe"}
    found = tl.diff(small("bpe"), edited(small("bpe"), tmp_path, lambda saved: saved.update(normalizer=step)), TEXTS)
    assert (found.status, found.example.text) == ("breaks", "œ")


def test_new_entries_do_not_hide_another_change(tmp_path):
    extended = tl.extend(small("bpe"), terms=["doxorubicin"])
    new = edited(extended, tmp_path, lambda saved: saved.update(normalizer={"type": "Lowercase"}))
    found = tl.diff(small("bpe"), new, ["take doxorubicin", "A class"])
    assert (found.status, found.example.text) == ("breaks", "A")
    assert ["normalizer", "none", "Lowercase"] in found.changes.values.tolist()


def test_naming_a_reserved_token_only_adds():
    old = small("bpe", reserved=2)
    assert tl.diff(old, tl.extend(old, rename={"<|reserved_0|>": "<|tool|>"}), TEXTS).status == "adds"


def test_merges_that_changed_places_count_only_where_they_compete(tmp_path):
    vocab = numbered("ab", "q", "r", "a", "b", "c", "qr", "x", "bc")

    def merging(*merges):
        return opened(Library(models.BPE(vocab, [tuple(merge) for merge in merges])), tmp_path)

    old = merging("ab", "bc", "qr")
    assert tl.diff(old, merging("qr", "ab", "bc"), TEXTS).same
    found = tl.diff(old, merging("bc", "ab", "qr"), TEXTS)
    assert (found.example.text, found.example.expected, found.example.found) == ("abc", [0, 5], [3, 8])
    assert found.changes.values.tolist() == [["merges", "3", "3 (2 changed)"]]


def test_another_score_breaks_even_if_no_text_shows_it(tmp_path):
    def nudge(saved):
        saved["model"]["vocab"][-1][1] -= 0.001

    assert tl.diff(small("unigram"), edited(small("unigram"), tmp_path, nudge), TEXTS).reasons == ("scores changed",)


@pytest.mark.parametrize(
    ("file", "change", "reason"),
    [
        ("tokenizer_config.json", {"eos_token": "<|endoftext|>"}, "eos role changed"),
        ("tokenizer_config.json", {"chat_template": "{{ messages }}"}, "chat template changed"),
        ("tokenizer_config.json", {"chat_template": None}, "chat template changed"),
        ("tokenizer_config.json", {"mask_token": "<|im_start|>"}, "a new mask role"),
        ("tokenizer.json", {"decoder": {"type": "Fuse"}}, "decoder changed"),
    ],
)
def test_what_a_model_relies_on_besides_the_ids_counts_too(file, change, reason, tmp_path):
    found = tl.diff(made("chat"), edited(made("chat"), tmp_path, lambda saved: saved.update(change), file), TEXTS)
    assert (found.reasons, found.example) == ((reason,), None)


def test_another_template_or_special_flag_breaks(tmp_path):
    old = small("bpe")
    assert (
        "template changed" in tl.diff(old, tl.load(old.save(tmp_path / "a"), template="A <|endoftext|>"), TEXTS).reasons
    )
    new = edited(old, tmp_path, lambda saved: saved["added_tokens"][0].update(lstrip=True))
    assert "special token <|endoftext|> changed" in tl.diff(old, new, TEXTS).reasons


def test_a_model_that_fails_on_some_text_can_still_be_compared(tmp_path):
    failing = opened(Library(models.WordPiece(numbered("a"), unk_token="[UNK]")), tmp_path)
    assert tl.diff(failing, failing, prose()[:3]).same
