"""A vocabulary holds words of its text. Where some may be secrets, a push waits until its maker has read them."""

from tokenizer_lib.corpus.census import ENOUGH
from tokenizer_lib.errors import HubError, Setting
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.entries import entry_text
from tokenizer_lib.tokenizer.long_entries import rarest_long_entries
from tokenizer_lib.wording import listed

_SHOWN_ENTRIES = 8


class ReviewError(HubError):
    """The same call with ``reviewed=True`` pushes it."""

    def __init__(self, finding: str) -> None:
        self.finding = finding
        super().__init__(
            f"Nothing was pushed. {finding} Read the vocabulary, and if it may be shared, say so (",
            Setting("reviewed", True),
            ").",
        )

    def __reduce__(self) -> tuple[object, ...]:
        return ReviewError, (self.finding,)


def check_shareable(tokenizer: Tokenizer) -> None:
    from tokenizer_lib.analysis.health.privacy import looks_in_words, secret_entries

    if found := secret_entries(tokenizer, _first_own_id(tokenizer)):
        texts = sorted(
            {entry_text(tokenizer, token_id).strip() for token_id in found}, key=lambda one: (-len(one), one)
        )
        raise ReviewError(f"{tokenizer.name} has entries that look like {looks_in_words(found)}: {_some(texts)}.")
    if tokenizer.provenance.from_few_lines:
        rarest = f", such as {_some(texts)}" if (texts := rarest_long_entries(tokenizer)) else ""
        raise ReviewError(
            f"{tokenizer.name} learnt from under {ENOUGH} lines, so any word of them may be an entry{rarest}."
        )


def _first_own_id(tokenizer: Tokenizer) -> int:
    """The entries before it came from the Hub, and tell nothing of the user's text."""
    history, base = tokenizer.provenance, tokenizer.provenance.base or {}
    if history.recipe or not (base.get("hub_repo") if base else history.hub_repo):
        return 0
    return min(history.new_token_parts, default=tokenizer.highest_id + 1)


def _some(texts: list[str]) -> str:
    more = [f"{len(texts) - _SHOWN_ENTRIES:,} more"] if len(texts) > _SHOWN_ENTRIES else []
    return listed([*(repr(text[:60]) for text in texts[:_SHOWN_ENTRIES]), *more])
