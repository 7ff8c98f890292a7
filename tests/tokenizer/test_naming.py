import pytest

from tokenizer_lib.tokenizer.naming import distinct_names


@pytest.mark.parametrize(
    ("names", "longer", "expected"),
    [
        (["a", "b"], ["x/a", "x/b"], ["a", "b"]),
        (["a", "b", "b"], ["x/a", "x/b", "y/b"], ["a", "x/b", "y/b"]),
        (["a", "a", "a (2)"], None, ["a", "a (2)", "a (2) (2)"]),
    ],
)
def test_only_names_that_clash_are_changed(names, longer, expected):
    assert distinct_names(names, longer) == expected
