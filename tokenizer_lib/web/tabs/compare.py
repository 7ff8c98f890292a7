"""The Compare tab: the live playground, then scores on a corpus and the cost of each language."""

from tokenizer_lib.web.components.playground import playground
from tokenizer_lib.web.page import Page


def build(page: Page) -> None:
    playground(page)
