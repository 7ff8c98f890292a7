from tests.support.reports import Report
from tests.support.small import small
from tokenizer_lib.corpus import sample_corpus
from tokenizer_lib.render.size_curve import sweep_html
from tokenizer_lib.workflows.requests.training import SweepRequest
from tokenizer_lib.workflows.sources import GivenCorpus, GivenTokenizer
from tokenizer_lib.workflows.sweep import run_sweep


def test_the_page_draws_each_kind_and_marks_the_one_that_changes_text():
    rival = GivenTokenizer(small("bpe"), "rival", "<i>rival")
    html = sweep_html(run_sweep(SweepRequest(GivenCorpus(sample_corpus("manual")), against=[rival])))
    shown = Report(str(html))
    assert html.count('class="tw-curve') == 4 and "i" not in shown.tags
    assert all(words in shown.text for words in ("<i>rival", "wordpiece (changes text)", "held-out paragraphs"))
    assert html.index("Bigram bits per byte") < html.index("<svg")
