import pytest
from tokenizers import Tokenizer, models

import tokenizer_lib as tl
from tests.support.small import numbered, small
from tokenizer_lib.analysis.inspect.merge_steps import merge_steps
from tokenizer_lib.render import inspection
from tokenizer_lib.render.inspection_tables import legible, spelled_out
from tokenizer_lib.workflows.inspect import run_ids, run_stages, run_steps, run_survey, run_vocabulary
from tokenizer_lib.workflows.requests.judging import (
    CheckRequest,
    IdsRequest,
    StagesRequest,
    StepsRequest,
    SurveyRequest,
    VocabularyRequest,
)
from tokenizer_lib.workflows.sources import GivenTokenizer

MARKUP = '"><img/src=x>'


@pytest.mark.parametrize("unigram", [False, True])
def test_a_tokenizers_text_stays_text_in_every_picture(unigram, tmp_path):
    pieces = ["<unk>", *set(MARKUP), MARKUP]
    model = models.Unigram([(piece, -1.0) for piece in pieces], 0) if unigram else models.BPE(numbered(*pieces), [])
    source = GivenTokenizer.of(tl.Tokenizer(Tokenizer(model)).replace(name=MARKUP))
    survey = inspection.survey_view(run_survey(SurveyRequest(CheckRequest(source), tmp_path / "memo")))
    pictures = [
        survey.overview,
        survey.health,
        inspection.vocabulary_matches(run_vocabulary(VocabularyRequest(source))),
        inspection.stages_view(run_stages(StagesRequest(source, MARKUP))),
        inspection.steps_view(run_steps(StepsRequest(source, MARKUP))),
        inspection.ids_view(run_ids(IdsRequest(source, str(len(pieces) - 1)))),
    ]
    for picture in pictures:
        assert "&lt;img/src=x&gt;" in picture
        assert "<img" not in picture


def test_a_word_of_many_steps_still_ends_in_its_tokens():
    word = "attribute" * 20
    picture = inspection.merges_view(merge_steps(small("bpe"), word))
    assert picture.count("<small>") == len(small("bpe").encode(word))
    assert "only in the CSV" in picture


def test_what_cannot_be_seen_is_spelled():
    assert legible(" a\u200b\u00a0\n") == "·a‹U+200B›‹U+00A0›↵"
    assert (spelled_out("e\u0301"), spelled_out("é"), spelled_out("")) == ("e‹U+0301›", "é", "(nothing)")
