import pytest

import tokenizer_lib as tl
from tokenizer_lib.analysis.compare.model_size import parse_parameters, spell_parameters


def test_the_two_fits_give_the_papers_sizes_for_three_billion_parameters():
    size = tl.size_for_model(parameters=3e9, width=3200)
    assert (size.entries, size.low, size.high, size.notes) == (42_500, 39_400, 42_500, ())


def test_the_first_fit_passes_through_its_anchor():
    assert tl.size_for_model(33e6, 512).entries == 6140  # 3,145,728 / 512 = 6,144


@pytest.mark.parametrize(
    ("parameters", "width"), [("85M", 768), ("1B", 2048), ("3B", 3200), ("8B", 4096), ("70B", 8192)]
)
def test_without_a_width_it_takes_the_usual_one(parameters, width):
    assert tl.size_for_model(parameters) == tl.size_for_model(parameters, width)


@pytest.mark.parametrize(
    ("parameters", "width", "models", "vocabularies"),
    [("10M", 128, True, False), ("7B", 4096, True, False), ("33M", 1024, False, True), ("70B", 8192, True, True)],
)
def test_it_says_what_lies_outside_the_fits(parameters, width, models, vocabularies):
    (note,) = tl.size_for_model(parameters, width).notes
    assert ("33M to 3B parameters" in note, "4,000 to 96,000 entries" in note) == (models, vocabularies)


@pytest.mark.parametrize("typed", ["1.5B", " 1.5 b ", "1500M", "1.5 billion", "1.5e9", "1,500,000,000", 1.5e9])
def test_parameters_are_read_as_people_write_them(typed):
    assert parse_parameters(typed) == 1_500_000_000


def test_a_command_spells_them_without_loss():
    assert list(map(spell_parameters, (10**9, 350 * 10**6, 1_234_567_891))) == ["1B", "350M", "1.234567891B"]


@pytest.mark.parametrize(
    "typed", ["", "large", "7", "1,5B", "-1B", "1e999", 0, True, float("nan"), None, [1e9]], ids=repr
)
def test_what_is_no_models_size_is_refused_with_an_example(typed):
    with pytest.raises(tl.WorkbenchError, match="such as 350M or 7B"):
        tl.size_for_model(typed)


@pytest.mark.parametrize("width", [0, 1.5, "wide"])
def test_what_is_no_width_is_refused(width):
    with pytest.raises(tl.WorkbenchError, match="length of one embedding"):
        tl.size_for_model("1B", width)
