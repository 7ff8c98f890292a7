"""A kind is one record and one learner."""

from collections import Counter

import pytest

import tokenizer_lib as tl
from tests.support.small import prose
from tokenizer_lib.recipe import KINDS, Kind
from tokenizer_lib.training import assembly
from tokenizer_lib.training.ladder import Ladder
from tokenizer_lib.training.learners import LEARNERS


class LettersLadder(Ladder):
    """Every letter of the text is a token, and nothing else is."""

    def __init__(self, recipe, data):
        super().__init__(recipe, data)
        self.counts = data.counts()
        self.letters = Counter("".join(data.text()).replace(" ", "▁"))

    def _build(self, recipe, progress):
        pieces = [(letter, -1 / count) for letter, count in self.letters.most_common()]
        return assembly.assemble(assembly.unigram_model(recipe, pieces), self._provenance(recipe))


@pytest.fixture(autouse=True)
def letters(monkeypatch):
    monkeypatch.setitem(
        KINDS, "letters", Kind(name="letters", title="Letters", model="Unigram", learns_from_counts=False)
    )
    monkeypatch.setitem(LEARNERS, "letters", LettersLadder)


def test_it_is_trained_scored_and_saved_as_itself(cli, tmp_path):
    (tmp_path / "corpus.txt").write_text("\n".join(prose()), encoding="utf-8")
    run = cli("train", tmp_path / "corpus.txt", "--kind", "letters", "--out", tmp_path / "out", "--json").json
    assert "--kind letters" in run["command"]
    tokenizer = tl.load(tmp_path / "out")
    assert tokenizer.kind == "letters"
    assert [tokenizer.decode([token_id]) for token_id in tokenizer.encode("the")][-3:] == ["t", "h", "e"]


def test_it_is_still_that_kind_once_extended(tmp_path):
    extended = tl.extend(tl.train(prose(), kind="letters"), prose(), 5)
    assert tl.load(extended.save(tmp_path / "out")).kind == "letters"


def test_what_its_record_rules_out_is_refused():
    with pytest.raises(tl.RecipeError, match=r"letters learns from the text itself.* Pick char-bpe"):
        tl.count_words(prose(), tl.Recipe(kind="letters"))


def test_every_kind_has_a_learner():
    assert set(LEARNERS) == set(KINDS)
