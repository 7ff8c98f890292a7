from html.parser import HTMLParser

import pytest
from hypothesis import given, settings

from tests.support.needs import BERT, GPT2, pretrained
from tests.support.small import KINDS_AND_PRETRAINED, awkward_text, tokenizer_named
from tokenizer_lib.render.parts.token_view import token_view
from tokenizer_lib.visible import terminal_safe
from tokenizer_lib.workflows.split import split_row


class Spans(HTMLParser):
    """Each drawn token's attributes and text."""

    def __init__(self, html):
        super().__init__()
        self.tokens, self.tags, self._open = [], set(), False
        self.feed(str(html))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if "data-at" in dict(attributes):
            self.tokens.append({**dict(attributes), "text": ""})
            self._open = True

    def handle_endtag(self, tag):
        self._open &= tag != "span"

    def handle_data(self, data):
        if self._open:
            self.tokens[-1]["text"] += data

    def marked(self, mark):
        return [token["text"] for token in self.tokens if f"tw-{mark}" in token["class"].split()]


def drawn(text, *repos, **options):
    return Spans(token_view([split_row(pretrained(repo), text, **options) for repo in repos]))


@pytest.mark.parametrize("name", KINDS_AND_PRETRAINED)
@settings(max_examples=40)
@given(text=awkward_text)
def test_every_character_and_every_id_is_drawn_once(name, text):
    tokenizer = tokenizer_named(name)
    tokens = Spans(token_view([split_row(tokenizer, text)])).tokens
    lines = [line for token in tokens if "data-tokens" in token for line in token["data-tokens"].split("\n")]
    assert "".join(token["text"] for token in tokens) == terminal_safe(text)
    assert [int(line.split(" ")[0]) for line in lines] == tokenizer.encode(text, add_special_tokens=False)


def test_markup_in_a_text_or_a_name_stays_text():
    row = split_row(pretrained(GPT2), '"><script>x</script>', name='"><img src=x>')
    assert not {"script", "img"} & Spans(token_view([row])).tags


def test_only_places_that_are_cut_differently_stand_out():
    assert drawn("the tokenizer was here", GPT2, BERT).marked("differs") == []
    assert drawn("the bytes here", GPT2, BERT).marked("differs") == []
    assert drawn("the café here 1999x", GPT2, BERT).marked("differs") == []
    assert drawn("a Hepatitis", GPT2, BERT).marked("differs") == [" Hep", "at", "itis", "Hepatitis"]


def test_a_character_stays_whole_and_shows_its_cost():
    assert [(token["text"], token.get("data-n")) for token in drawn("a🦩कि", GPT2).tokens] == [
        ("a", None),
        ("🦩", "3"),
        ("कि", "4"),
    ]


def test_unknown_and_dropped_text_are_marked_but_dropped_spacing_is_not():
    spans = drawn("hello🦩 \u200b b", BERT)
    assert (spans.marked("unknown"), spans.marked("lost")) == (["hello🦩"], ["\u200b"])


def test_a_long_text_is_counted_whole_and_says_what_is_not_drawn():
    html = token_view([split_row(pretrained(GPT2), " word" * 100, shown=50)])
    assert len(Spans(html).tokens) == 10
    assert "100 tokens" in html
    assert "The last 450 characters are counted, but not drawn" in html
