"""The texts of conversations that reach no prompt, by field."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from tokenizer_lib.corpus.formats.chat_messages import Conversation
from tokenizer_lib.wording import counted, listed

_MOST_NAMED = 4
_LONGEST_NAME = 40
_MOST_FIELDS = 200
_OTHERS = "other fields"


class LeftOut:
    def __init__(self) -> None:
        self.texts: Counter[str] = Counter()
        self.characters: Counter[str] = Counter()
        self._first_rows: dict[str, tuple[str, int]] = {}
        self.first_place = ""

    def __bool__(self) -> bool:
        return bool(self.texts)

    def add(self, texts: Iterable[tuple[str, str]], conversation: Conversation) -> None:
        """Each text comes after the name of its field."""
        for name, text in texts:
            field = str(name)[:_LONGEST_NAME]
            if field not in self.texts:
                field = field if len(self.texts) < _MOST_FIELDS else _OTHERS
                self._first_rows.setdefault(field, (conversation.file, conversation.row))
                self.first_place = self.first_place or conversation.place
            self.texts[field] += 1
            self.characters[field] += len(text)

    def records(self) -> list[dict[str, Any]]:
        """The field with the most text first. ``file`` and ``row`` are where it first stands."""
        return [
            {"field": field, "texts": self.texts[field], "characters": characters}
            | dict(zip(("file", "row"), self._first_rows[field], strict=True))
            for field, characters in self.characters.most_common()
        ]

    def in_words(self) -> str:
        """Such as "1,204 characters: 1,100 of reasoning and 104 of tools"."""
        total, largest = self.characters.total(), self.characters.most_common(_MOST_NAMED)
        if len(largest) == 1:
            return f"{counted(total, 'character')} of {largest[0][0]}"
        rest = total - sum(characters for _, characters in largest)
        fields = [f"{characters:,} of {field}" for field, characters in [*largest, (_OTHERS, rest)] if characters]
        return f"{total:,} characters ({listed(fields)})"
