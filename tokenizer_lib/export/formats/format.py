"""What an export format must say about itself, and the checks that several formats share."""

import json
from abc import ABC, abstractmethod
from pathlib import Path

from tokenizer_lib.errors import Message, Setting
from tokenizer_lib.export.runtimes import Runtime
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.model_tables import bpe_merges
from tokenizer_lib.tokenizer.spelling import readable
from tokenizer_lib.wording import counted

EXAMPLE = '"Hello world"'


class Format(ABC):
    name: str
    title: str
    runtimes: tuple[Runtime, ...]
    """The one that it is meant for, and any that read it back where that one is out of reach."""
    file_names: tuple[str, ...]
    """Every file that it may write."""
    holds_template = False
    """If so, the special tokens around a text and around a pair are compared too."""
    always_written = False
    """A disagreement, however frequent, is reported and not refused, because no other format would do better."""
    fitting_preset: str | None = None
    """What to train instead, for a format that takes only one pipeline."""

    @property
    def library(self) -> str:
        return self.runtimes[0].name

    def place_in(self, folder: Path) -> Path:
        """What its library is pointed at: the one file, or else the folder."""
        return folder / self.file_names[0] if len(self.file_names) == 1 else folder

    def refusal(self, tokenizer: Tokenizer) -> str | None:
        """Why the format cannot hold this tokenizer, as far as that shows without writing it."""
        return None

    @abstractmethod
    def files(self, tokenizer: Tokenizer) -> dict[str, bytes]: ...

    def companions(self, tokenizer: Tokenizer) -> dict[str, bytes]:
        """What its library does not read, but ``load`` needs to open the folder again."""
        return {}

    @abstractmethod
    def snippet(self, tokenizer: Tokenizer, place: str) -> str:
        """Python that loads the export at ``place`` as ``tokenizer``. The read-back runs these very lines.

        ``place`` is the file, for a format of one file, and else the folder. Every value goes in through ``literal``.
        """

    def javascript(self, tokenizer: Tokenizer, place: str) -> str | None:
        """The same for JavaScript, if it has a ``tokenizer.json``."""
        return None

    def known_limits(self, tokenizer: Tokenizer) -> list[str]:
        """Where these files are known to give other ids, whatever runs them."""
        return []

    def notes(self, tokenizer: Tokenizer) -> list[str]:
        """What the user must know that the files do not hold."""
        if self.holds_template or not tokenizer.layout.special_ids:
            return []
        template = " ".join(
            "TEXT" if part.text is not None else f"{tokenizer.id_to_token(part.token_id)} ({part.token_id})"
            for part in tokenizer.layout.parts
        )
        return [f"This format has no template, so add the special ids yourself: {template}."]


def literal(value: str | int | None) -> str:
    """A value as Python source, with the double quotes that most people write."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) and value.isprintable() else repr(value)


def needs_byte_level_bpe(tokenizer: Tokenizer) -> str | None:
    fits = tokenizer.traits.byte_level and tokenizer.model_type == "BPE"
    return None if fits else f"It holds only byte-level BPE, and this tokenizer is {tokenizer.kind}."


def needs_wordpiece(tokenizer: Tokenizer) -> str | None:
    fits = tokenizer.model_type == "WordPiece"
    return None if fits else f"It holds only WordPiece, and this tokenizer is {tokenizer.kind}."


def whole_word_entries(tokenizer: Tokenizer) -> list[str]:
    """The entries of a BPE model that no merge makes, and that only ``ignore_merges`` lets a word reach."""
    if not tokenizer.library.model.ignore_merges:
        return []
    made = {left + right for left, right in bpe_merges(tokenizer).ranks}
    return [
        piece
        for piece, token_id in tokenizer.get_vocab().items()
        if len(piece) > 1 and piece not in made and token_id not in tokenizer.added_tokens
    ]


def whole_word_refusal(tokenizer: Tokenizer, entries: list[str], consequence: str) -> str | None:
    if not entries:
        return None
    example = readable(tokenizer.spelling.true_bytes(entries[0]))
    return Message(
        f"This tokenizer has {counted(len(entries), 'whole-word entry', 'whole-word entries')} without a merge, such "
        f"as {example!r}, {consequence}. Extend its base again with ",
        Setting("merges_only", True),
        ".",
    )
