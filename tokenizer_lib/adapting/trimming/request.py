"""What a trim is asked to keep."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokenizer_lib.adapting.checks import checked_texts
from tokenizer_lib.errors import RecipeError, Setting
from tokenizer_lib.options import Option, option

USUAL_SIZE = 32_000
_GROUP = "What to keep"


@dataclass(frozen=True, kw_only=True)
class TrimOptions:
    vocab_size: int | None = option(
        None,
        Option(
            "Vocabulary size",
            "How many entries to keep, special tokens included.",
            "N",
            _GROUP,
            unset="all that the corpus and the named scripts need",
        ),
    )
    scripts: Sequence[str] = option(
        (),
        Option(
            "Scripts to keep",
            "Keep a whole script, as far as the size allows.",
            "NAME",
            _GROUP,
            flag="--script",
            example="Cyrillic",
            repeated=True,
        ),
    )

    def __post_init__(self) -> None:
        size = self.vocab_size
        if size is not None:
            if isinstance(size, bool) or not hasattr(size, "__index__") or size < 1:
                raise RecipeError(Setting("vocab_size"), f" is {size!r}. Give a whole number, such as {USUAL_SIZE}.")
            object.__setattr__(self, "vocab_size", int(size))
        names = " ".join(checked_texts(self.scripts, "scripts")).replace(",", " ").title().split()
        object.__setattr__(self, "scripts", tuple(dict.fromkeys(names)))
        if size is None and not self.scripts:
            raise RecipeError(
                "Nothing says how far to trim. Give ",
                Setting("vocab_size"),
                f", such as {USUAL_SIZE}, or name a script such as Latin (",
                Setting("scripts"),
                ").",
            )
