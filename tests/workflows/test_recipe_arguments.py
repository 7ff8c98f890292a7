import pytest
import typer
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.support.needs import ROBERTA, pretrained
from tokenizer_lib import Recipe, RecipeError
from tokenizer_lib.cli.flags import with_option_groups
from tokenizer_lib.cli.options import RecipeFlags, plan_from
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.recipe.presets import PRESETS
from tokenizer_lib.training.starting_recipe import recipe_like
from tokenizer_lib.workflows.repeat import recipe_arguments

_built = []


def _command(options: RecipeFlags):
    _built.append(plan_from(options, {}).recipe)


_app = typer.Typer()
_app.command()(with_option_groups(_command))
_parser = typer.main.get_command(_app)


def parsed(*words):
    _parser.main(list(words), standalone_mode=False)
    return _built.pop()


_awkward = st.text('a=>["\n -', max_size=4)
_changes = {
    "kind": st.sampled_from(list(KINDS)),
    "vocab_size": st.sampled_from([500, 8000]),
    "special_tokens": st.lists(st.sampled_from(["<unk>", "<s>", "</s>", "[UNK]", "<a=b,>", "--x"]), unique=True),
    "roles": st.dictionaries(st.sampled_from(["pad", "bos", "unk"]), st.sampled_from([None, "<s>", "<a=b,>"])),
    "template": st.sampled_from(["A", "<s> A", "A </s>"]),
    "pair_template": st.sampled_from(["A B", "A B:0"]),
    "replacements": st.lists(st.tuples(_awkward, _awkward), max_size=2),
    "unicode_form": st.sampled_from([None, "NFC", "NFKC"]),
    "splitting": st.sampled_from(["whitespace", "gpt4", "gpt2"]),
    "min_frequency": st.integers(0, 3),
    "min_documents": st.sampled_from([1, 3, 5]),
    "phrases_only": st.booleans(),
    "plain_lines": st.booleans(),
    "reserved": st.sampled_from([0, 2]),
    "whole_tokens": st.sampled_from([(), ("<think>",)]),
    "chat_template": st.sampled_from([None, "{{ messages }}"]),
    "pattern": st.sampled_from([None, "Br|."]),
    "max_token_length": st.sampled_from([8, 16]),
    "character_coverage": st.sampled_from([1, 0.9995]),
    **dict.fromkeys(
        ["lowercase", "strip_accents", "bert_cleanup", "split_digits", "merge_across_spaces", "byte_fallback"],
        st.booleans(),
    ),
}
# On the page, every option can be changed after a preset was picked.
_presets = st.none() | st.sampled_from(list(PRESETS))
_one_change = st.one_of([st.fixed_dictionaries({name: values}) for name, values in _changes.items()])


@settings(max_examples=100)
@given(st.sampled_from([Recipe(), *PRESETS.values()]), st.lists(_one_change, max_size=6), _presets)
def test_the_flags_of_a_recipe_give_that_recipe(recipe, changes, preset):
    for change in changes:
        try:
            recipe = recipe.changed(**change)
        except RecipeError:
            assume(len(changes) > 1)
    assert parsed(*recipe_arguments(recipe, preset=preset)) == recipe


def test_every_field_is_among_those_tried():
    assert {*_changes, "like", "format_version"} == set(Recipe().to_dict())


def test_only_what_differs_is_spelt():
    recipe = Recipe(kind="unigram", lowercase=True, byte_fallback=False)
    assert " ".join(recipe_arguments(recipe)) == "--kind unigram --vocab-size 8000 --lowercase --no-byte-fallback"


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_named_only_if_the_user_gave_it(name):
    recipe = PRESETS[name].changed(vocab_size=999)
    assert recipe_arguments(recipe, preset=name) == ["--preset", name, "--vocab-size", "999"]
    assert "--preset" not in recipe_arguments(recipe)


def test_a_borrowed_pipeline_goes_by_its_source():
    recipe = recipe_like(pretrained(ROBERTA)).changed(vocab_size=999, lowercase=True)
    assert recipe_arguments(recipe) == ["--like", ROBERTA, "--vocab-size", "999", "--lowercase"]
    assert parsed(*recipe_arguments(recipe)) == recipe


def test_a_flag_changes_a_recipe_file(tmp_path):
    PRESETS["bert"].save(tmp_path / "recipe.json")
    assert parsed("--recipe", str(tmp_path / "recipe.json"), "--no-lowercase") == PRESETS["bert"].changed(
        lowercase=False
    )


@pytest.mark.parametrize(
    "words", [("--role", "pad"), ("--role", "boss=<s>"), ("--replace", "ab"), ("--replace", "[1,2]")]
)
def test_a_malformed_flag_is_refused_with_an_example(words):
    with pytest.raises(RecipeError, match="Give"):
        parsed(*words)
