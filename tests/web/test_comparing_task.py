from tokenizer_lib.web.tasks.comparing import try_sizes

from tests.support.reports import Report
from tests.support.small import small
from tokenizer_lib.progress import silent
from tokenizer_lib.web.state.sources import CorpusRef, TokenizerRef


def test_the_page_draws_each_kind_and_marks_the_one_that_changes_text(tmp_path):
    rival = TokenizerRef("<i>rival", "rival", small("bpe").save(tmp_path / "rival"))
    html = try_sizes([rival], CorpusRef("manual", (), sample="manual"), silent)
    shown = Report(str(html))
    assert html.count('class="tw-curve') == 4 and "i" not in shown.tags
    assert all(words in shown.text for words in ("<i>rival", "wordpiece (changes text)", "held-out paragraphs"))
