"""The Adapt tab: give a pretrained tokenizer more entries, or fewer."""

from tokenizer_lib.web.page import Page
from tokenizer_lib.web.tabs.adapt_extend import ExtendView
from tokenizer_lib.web.tabs.adapt_trim import TrimView


def build(page: Page) -> None:
    page.tabs("adapt", {"Extend": lambda: ExtendView(page), "Trim": lambda: TrimView(page)})
