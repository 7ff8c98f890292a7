import dataclasses

import numpy as np
import pytest

from tokenizer_lib import Recipe, RecipeError, Roles, train
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.recipe.presets import PRESETS
from tokenizer_lib.recipe.templates import pair_template_for, parse_template
from tokenizer_lib.words.cutting import word_cutting


@pytest.mark.parametrize("kind", KINDS)
def test_by_default_no_kind_changes_text(kind):
    recipe = Recipe(kind=kind)
    assert not (recipe.lowercase or recipe.strip_accents or recipe.unicode_form or recipe.bert_cleanup)
    assert recipe.byte_fallback == (kind in ("char-bpe", "unigram", "sentencepiece-bpe", "sentencepiece-unigram"))


@pytest.mark.parametrize("name", PRESETS)
def test_a_saved_recipe_loads_as_an_equal_one(name, tmp_path):
    PRESETS[name].save(tmp_path / "recipe.json")
    assert {Recipe.load(tmp_path / "recipe.json")} == {PRESETS[name]}


def test_a_recipe_cannot_be_changed_in_place():
    with pytest.raises(dataclasses.FrozenInstanceError):
        Recipe().vocab_size = 5


def test_roles_come_from_the_usual_names_and_a_mapping_adds_to_them():
    recipe = Recipe(special_tokens=["[EOS]", "<p>"], roles={"pad": "<p>"})
    assert recipe.roles == Roles(pad="<p>", eos="[EOS]")


@pytest.mark.parametrize("before", KINDS)
@pytest.mark.parametrize("after", KINDS)
def test_another_kind_brings_its_own_defaults(before, after):
    assert Recipe(kind=before, lowercase=True).changed(kind=after) == Recipe(kind=after, lowercase=True)


def test_a_change_keeps_what_was_chosen_and_drops_roles_whose_token_is_gone():
    albert = PRESETS["albert"]
    assert albert.changed(roles={"mask": None}).roles == dataclasses.replace(albert.roles, mask=None)
    fewer = albert.changed(special_tokens=["[CLS]", "[SEP]", "[UNK]"])
    assert fewer.roles == Roles(bos="[CLS]", eos="[SEP]", cls="[CLS]", sep="[SEP]", unk="[UNK]")
    assert fewer.template == "[CLS] A [SEP]"


def test_only_the_cutting_of_words_decides_whether_counts_can_be_shared():
    assert word_cutting(Recipe(kind="unigram", vocab_size=500)) == word_cutting(Recipe(kind="char-bpe"))
    assert word_cutting(Recipe()) != word_cutting(Recipe(lowercase=True))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"kind": "BPE"}, "Pick bpe"),
        ({"vocab_size": 100}, "at least 257"),
        ({"vocab_size": "8000"}, "whole number"),
        ({"vocab_size": True}, "whole number"),
        ({"lowercase": "yes"}, "true or false"),
        ({"max_token_length": 1}, "from 2 to 512"),
        ({"unicode_form": "NFX"}, "NFKC"),
        ({"special_tokens": "<s>"}, "Give a list"),
        ({"special_tokens": ["a"]}, "mistaken"),
        ({"special_tokens": ["<0x41>"]}, "mistaken"),
        ({"special_tokens": ["<s>", "<s>"]}, "twice"),
        ({"roles": {"pad": "<p>"}}, "not among"),
        ({"roles": {"boss": "<s>"}}, "Map any of"),
        ({"kind": "unigram", "special_tokens": []}, "unknown text"),
        ({"template": "[CLS] A"}, "not a special token"),
        ({"template": "A A"}, "A once"),
        ({"pair_template": "A"}, "A and then B"),
        ({"replacements": [("", "x")]}, "Give pairs"),
        ({"replacements": [("\ud800", "x")]}, "Give pairs"),
        ({"splitting": "bert"}, "throws the spaces away"),
        ({"kind": "wordpiece", "splitting": "gpt2"}, "Pick bert or whitespace"),
        ({"merge_across_spaces": True}, "single words"),
        ({"byte_fallback": True}, "every byte"),
        ({"character_coverage": 0.9}, "does not apply"),
        ({"kind": "unigram", "character_coverage": 0}, "above 0"),
        ({"kind": "wordpiece", "byte_fallback": True}, "cannot fall back"),
        ({"kind": "sentencepiece-bpe", "min_frequency": 2}, "pick char-bpe"),
        ({"kind": "sentencepiece-bpe", "replacements": [("a", "b"), ("b", "c")]}, "all its replacements at once"),
        ({"like": "gpt2"}, "like="),
    ],
    ids=ascii,
)
def test_a_recipe_that_makes_no_sense_is_refused_with_the_reason(fields, message):
    with pytest.raises(RecipeError, match=message):
        Recipe(**fields)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read"),
        ("{", "not valid JSON"),
        ("[]", "holds no recipe"),
        ('{"format_version": 4}', "Upgrade"),
        ('{"vocabsize": 300}', "Did you mean vocab_size"),
    ],
)
def test_a_bad_recipe_file_is_refused(content, message, tmp_path):
    if content is not None:
        (tmp_path / "recipe.json").write_text(content)
    with pytest.raises(RecipeError, match=message):
        Recipe.load(tmp_path / "recipe.json")


def test_type_ids_switch_at_the_second_text_unless_the_template_gives_them():
    def type_ids(template):
        return [slot.type_id for slot in parse_template(template, ["<s>", "<a:1>"], pair=True)]

    assert type_ids("<s> $A <a:1> $B <s>") == [0, 0, 0, 1, 1]
    assert type_ids("A B:0 <s>:2") == [0, 0, 2]


def test_the_pair_template_repeats_what_closes_the_single_one():
    assert pair_template_for("[CLS] A [SEP]") == "[CLS] A [SEP] B [SEP]"


def test_numbers_of_any_type_give_the_same_file(tmp_path):
    Recipe(vocab_size=np.int64(500), min_frequency=np.int32(2), character_coverage=1).save(tmp_path / "given.json")
    Recipe(vocab_size=500, min_frequency=2).save(tmp_path / "plain.json")
    assert (tmp_path / "given.json").read_bytes() == (tmp_path / "plain.json").read_bytes()


@pytest.mark.parametrize("typed", ["<unk>,<pad>", "<unk>, <pad>", "[PAD],[UNK]"])
def test_commas_between_special_tokens_do_not_become_part_of_them(typed):
    with pytest.raises(RecipeError, match="only spaces between"):
        Recipe(special_tokens=typed.split())


def test_a_special_token_that_bpe_would_decode_as_bytes_is_refused():
    for token in ("<é>", "ĠĠ"):
        with pytest.raises(RecipeError, match="would decode the special token"):
            Recipe(special_tokens=[token])
    assert train(["a b"], special_tokens=["<é語>"]).decode([0]) == "<é語>"
