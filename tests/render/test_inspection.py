import pytest
from tokenizers import Tokenizer, models

import tokenizer_lib as tl
from tests.support.small import numbered, small
from tokenizer_lib.analysis.inspect.ids import explain_ids
from tokenizer_lib.analysis.inspect.merge_steps import merge_steps
from tokenizer_lib.analysis.inspect.next_best import next_best_splits
from tokenizer_lib.analysis.inspect.stages import stages
from tokenizer_lib.analysis.inspect.vocabulary import type_summary, vocabulary
from tokenizer_lib.render import inspection
from tokenizer_lib.render.inspection_tables import legible, spelled_out

MARKUP = '"><img/src=x>'


@pytest.mark.parametrize("unigram", [False, True])
def test_a_tokenizers_text_stays_text_in_every_picture(unigram):
    pieces = ["<unk>", *set(MARKUP), MARKUP]
    model = models.Unigram([(piece, -1.0) for piece in pieces], 0) if unigram else models.BPE(numbered(*pieces), [])
    tokenizer = tl.Tokenizer(Tokenizer(model))
    entries, health = vocabulary(tokenizer), tl.check(tokenizer)
    pictures = [
        inspection.vocabulary_overview(MARKUP, type_summary(entries), health),
        inspection.vocabulary_matches(entries),
        inspection.stages_view(stages(tokenizer, MARKUP)),
        inspection.next_best_view(next_best_splits(tokenizer, MARKUP))
        if unigram
        else inspection.merges_view(merge_steps(tokenizer, MARKUP)),
        inspection.ids_view(explain_ids(tokenizer, [len(pieces) - 1])),
        inspection.health_view(MARKUP, health),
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
