"""Keep a message's ``<|im_end|>`` apart from the template's.

A special token's *alias* has a rare symbol for its first character, and so the same length. Messages go into the
template with aliases in place of special tokens. In the prompt the two are then swapped, and a twin of the tokenizer
reads the aliases as the special tokens, and the real spellings as text.
"""

import re
from collections.abc import Collection, Iterable
from typing import Any

REASONING_MARK = re.compile(r"[<\[][^\s<>]*(think|reason|channel)[^\s<>]*[>\]](thought)?", re.IGNORECASE)

_FIRST_SYMBOL = 0x4DC0  # hexagrams, which no normalizer changes and no filter escapes


class Markers:
    def __init__(self, special_tokens: Collection[str]) -> None:
        firsts = sorted({token[0] for token in special_tokens})
        self.aliases = {token: chr(_FIRST_SYMBOL + firsts.index(token[0])) + token[1:] for token in special_tokens}
        self._swaps = self.aliases | {alias: token for token, alias in self.aliases.items()}
        self.pattern, self._either = any_of(special_tokens), any_of(self._swaps)

    def hidden_in(self, value: Any) -> Any:
        """A JSON value, with an alias for each special token in its texts and keys."""
        if isinstance(value, str):
            return self.pattern.sub(lambda match: self.aliases[match[0]], value)
        if isinstance(value, dict):
            return {self.hidden_in(key): self.hidden_in(item) for key, item in value.items()}
        return list(map(self.hidden_in, value)) if isinstance(value, list) else value

    def swapped(self, prompt: str) -> str:
        return self._either.sub(lambda match: self._swaps[match[0]], prompt)


def any_of(texts: Iterable[str]) -> re.Pattern[str]:
    """One group, which prefers the longest."""
    return re.compile("({})".format("|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"))
