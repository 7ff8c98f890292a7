import pickle

import pytest

from tests.support.needs import BERT, GPT2, pretrained
from tests.support.paper import bert_like, merging
from tests.support.reports import Report, read_report
from tokenizer_lib.analysis.scores.glossary import SCORES
from tokenizer_lib.render.report import report_html, save_report
from tokenizer_lib.workflows.compare import study_corpus
from tokenizer_lib.workflows.languages import study_languages

MARKUP = "<img src=x onerror=alert(1)></script>"


def test_a_report_is_one_file_with_every_meaning_and_the_hub_revisions(tmp_path):
    tokenizers = [pretrained(GPT2), pretrained(BERT)]
    study = pickle.loads(pickle.dumps(study_corpus(tokenizers, ["Hypotension after doxorubicin.", "  Indented"])))
    report = read_report(save_report(study, tmp_path / "report.html"))
    assert report.links == []
    assert all(tokenizer.provenance.hub_commit in report.text for tokenizer in tokenizers)
    assert all(SCORES[column].meaning in report.text for column in study.comparison.scores)
    assert study.comparison.sentences[0] in report.text and "H|yp|ote|ns|ion" in report.text


def test_markup_in_texts_names_and_languages_stays_text():
    tokenizers = {MARKUP: merging(letters=sorted(set(MARKUP))), "tokens": bert_like("img")}
    for study in study_corpus(tokenizers, [MARKUP]), study_languages(tokenizers, {MARKUP: [MARKUP], "en": ["img"]}):
        report = Report(report_html(study))
        assert "img" not in report.tags and report.tags.count("script") == 1 and MARKUP in report.text


@pytest.mark.parametrize("texts", [["a"], [" "], ["xyz"], ["", "a"], ["a" * 5000]])
@pytest.mark.parametrize("count", [1, 2])
def test_odd_corpora_still_give_a_report_without_a_nan(texts, count):
    tokenizers = [merging(), bert_like("a")][:count]
    for study in study_corpus(tokenizers, texts), study_languages(tokenizers, {"en": texts, "fr": texts}):
        text = Report(report_html(study)).text
        assert "On " in text and "nan" not in text.split() and "nan%" not in text
