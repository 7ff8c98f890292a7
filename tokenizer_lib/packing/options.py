"""Everything that decides what ``pack`` writes."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple

from tokenizer_lib import settings
from tokenizer_lib.corpus.options import ALIGNED_COLUMN, ENCODING, FORMAT, HEADER
from tokenizer_lib.errors import Message, PackError, Setting
from tokenizer_lib.files import PathLike
from tokenizer_lib.options import Option, option
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.recipe.fields import MIN_DOCUMENTS
from tokenizer_lib.wording import settings_listed

if TYPE_CHECKING:
    from tokenizer_lib.tokenizer import Tokenizer

SIDES = {"src": "source", "tgt": "target"}
USUAL: dict[str, Any] = {"kind": "sentencepiece-bpe", "vocab_size": 32_000, "coverage": 1.0, "dropout": 0.0}
"""What holds where an option is None."""

_LEAST = {
    "min_length": 0,
    "max_length": 1,
    "max_gap": 0,
    "tokens_per_batch": 1,
    "lines_per_fragment": 1,
    "batches_per_shard": 1,
    "seed": 0,
    "min_documents": 1,
}
_CLEANING = ("min_length", "max_length", "max_gap", "max_ratio", "drop_identical", "drop_duplicates")


FILES_GROUP = "Files"
_BOTH, _ONE, _CLEAN, _SHARDS = "Tokenizers", "One side only", "Cleaning", "Batches and shards"
_COLUMN = replace(ALIGNED_COLUMN, group=FILES_GROUP)
_OF_EITHER_SIDE = {
    "tokenizer": Option("Tokenizer", "A file, a folder or a Hub id.", "TOKENIZER", _BOTH, unset="train one"),
    "kind": Option("Kind", "The tokenizer algorithm.", "KIND", _BOTH, choices=KINDS, unset=USUAL["kind"]),
    "vocab_size": Option("Vocabulary size", "The most entries.", "N", _BOTH, unset=str(USUAL["vocab_size"])),
    "coverage": Option(
        "Character coverage", "The share of characters with an entry.", "SHARE", _BOTH, unset=str(USUAL["coverage"])
    ),
    "dropout": Option(
        "BPE dropout",
        "The chance that a merge is skipped, for a kind that has it.",
        "CHANCE",
        _BOTH,
        unset=str(USUAL["dropout"]),
    ),
    "right_to_left": Option("Right to left", "Reverse the ids between BOS and EOS."),
    "add_missing_tokens": Option(
        "Add missing tokens",
        "Add pad, BOS or EOS to a tokenizer that lacks one.",
        group=_BOTH,
        unset="yes",
        negatable=True,
    ),
}


def _for_side(side: str, name: str) -> Option:
    both = _OF_EITHER_SIDE[name]
    label = f"{SIDES[side].capitalize()} {both.label.lower()}".replace("bpe", "BPE")
    return replace(
        both,
        label=label,
        help=f"For the {SIDES[side]}. {both.help}",
        group=_ONE,
        unset="as for both" if both.unset else "",
    )


def _switch(label: str, help_text: str, group: str) -> Any:
    return option(False, Option(label, help_text, group=group))


def _automatic(label: str, help_text: str, group: str) -> Any:
    return option(None, Option(label, help_text, group=group, unset="automatic", negatable=True))


class SideOptions(NamedTuple):
    """One side's own options, with those for both sides filled in. None still means "the usual"."""

    tokenizer: "Tokenizer | PathLike | None"
    kind: str | None
    vocab_size: int | None
    coverage: float | None
    dropout: float | None
    right_to_left: bool
    add_missing_tokens: bool | None


@dataclass(frozen=True, kw_only=True)
class PackOptions:
    """An option that starts with ``src_`` or ``tgt_`` overrides its namesake for that side."""

    tokenizer: "Tokenizer | PathLike | None" = option(None, _OF_EITHER_SIDE["tokenizer"])
    shared_tokenizer: bool = _switch("One tokenizer for both sides", "Train one tokenizer on both files.", _BOTH)
    kind: str | None = option(None, _OF_EITHER_SIDE["kind"])
    vocab_size: int | None = option(None, _OF_EITHER_SIDE["vocab_size"])
    coverage: float | None = option(None, _OF_EITHER_SIDE["coverage"])
    byte_fallback: bool | None = _automatic(
        "Byte fallback", "Spell characters without an entry in bytes. Automatic is on, where the kind has it.", _BOTH
    )
    min_documents: int | None = option(None, replace(MIN_DOCUMENTS, group=_BOTH, unset="3, or 1 for whole words"))
    split_digits: bool = _switch("Single digits", "Give each digit a token.", _BOTH)
    merge_across_spaces: bool = _switch("Merge across spaces", "Let a token span several words.", _BOTH)
    dropout: float | None = option(None, _OF_EITHER_SIDE["dropout"])
    add_missing_tokens: bool | None = option(None, _OF_EITHER_SIDE["add_missing_tokens"])

    src_tokenizer: "Tokenizer | PathLike | None" = option(None, _for_side("src", "tokenizer"))
    src_kind: str | None = option(None, _for_side("src", "kind"))
    src_vocab_size: int | None = option(None, _for_side("src", "vocab_size"))
    src_coverage: float | None = option(None, _for_side("src", "coverage"))
    src_dropout: float | None = option(None, _for_side("src", "dropout"))
    src_right_to_left: bool = option(False, _for_side("src", "right_to_left"))
    src_add_missing_tokens: bool | None = option(None, _for_side("src", "add_missing_tokens"))

    tgt_tokenizer: "Tokenizer | PathLike | None" = option(None, _for_side("tgt", "tokenizer"))
    tgt_kind: str | None = option(None, _for_side("tgt", "kind"))
    tgt_vocab_size: int | None = option(None, _for_side("tgt", "vocab_size"))
    tgt_coverage: float | None = option(None, _for_side("tgt", "coverage"))
    tgt_dropout: float | None = option(None, _for_side("tgt", "dropout"))
    tgt_right_to_left: bool = option(False, _for_side("tgt", "right_to_left"))
    tgt_add_missing_tokens: bool | None = option(None, _for_side("tgt", "add_missing_tokens"))

    clean: bool | None = _automatic(
        "Clean", "Drop pairs with an empty side, or past a limit. Automatic is on once a limit is set.", _CLEAN
    )
    min_length: int = option(1, Option("Minimum length", "Of each side in tokens, with BOS and EOS.", "N", _CLEAN))
    max_length: int = option(512, Option("Maximum length", "Of each side in tokens, with BOS and EOS.", "N", _CLEAN))
    max_gap: int | None = option(
        None, Option("Length gap", "The most tokens by which the two sides may differ.", "N", _CLEAN, unset="any")
    )
    max_ratio: float | None = option(
        None,
        Option("Length ratio", "The limit on the longer side divided by the shorter.", "RATIO", _CLEAN, unset="any"),
    )
    drop_identical: bool = _switch("Identical sides", "Drop pairs whose sides are the same text.", _CLEAN)
    drop_duplicates: bool = _switch("Drop duplicates", "Keep only the first of equal pairs.", _CLEAN)
    save_dropped: bool | None = _automatic(
        "List the dropped pairs", "Write them to dropped.jsonl, with line and reason. Automatic is on.", _CLEAN
    )

    tokens_per_batch: int = option(16_000, Option("Tokens per batch", "Both sides, with padding.", "N", _SHARDS))
    lines_per_fragment: int = option(
        1_000_000,
        Option("Lines per fragment", "A fragment is the lines sorted by length at once, in memory.", "N", _SHARDS),
    )
    batches_per_shard: int = option(1_000, Option("Batches per shard", "The most in one tar file.", "N", _SHARDS))
    prefix: str = option(
        "parallel", Option("File prefix", "What the names of the tar files start with.", "NAME", _SHARDS)
    )
    jobs: int = option(-1, Option("Jobs", "Parallel jobs: -1 is all cores, -2 all but one.", "N", _SHARDS))
    seed: int = option(0, Option("Seed for dropout", "The seed for dropout.", "N", _SHARDS))
    encoding: str | None = option(None, replace(ENCODING, group=FILES_GROUP))
    column: str | None = option(None, _COLUMN)
    src_column: str | None = option(
        None, replace(_COLUMN, label="Source column", help="The source's column or language.")
    )
    tgt_column: str | None = option(
        None, replace(_COLUMN, label="Target column", help="The target's column or language.")
    )
    format: str | None = option(None, replace(FORMAT, group=FILES_GROUP))
    header: bool | None = option(None, replace(HEADER, group=FILES_GROUP))

    def __post_init__(self) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is not None or field.default is not None:
                _check_value(field.name, value, is_switch=field.type in (bool, bool | None))
                if isinstance(value, Real) and not isinstance(value, bool):  # NumPy's numbers do not go into JSON
                    object.__setattr__(self, field.name, int(value) if isinstance(value, Integral) else float(value))
        if self.clean and self.min_length > self.max_length:
            raise PackError(
                Setting("min_length"),
                f" ({self.min_length:,}) is above ",
                Setting("max_length"),
                f" ({self.max_length:,}), so no pair could be kept. Change one of them.",
            )

    @staticmethod
    def of(given: Mapping[str, Any]) -> "PackOptions":
        names = [field.name for field in fields(PackOptions)]
        for name in given.keys() - set(names):
            close = difflib.get_close_matches(name, names, n=1)
            hint = f"Did you mean {close[0]}?" if close else "See PackOptions for those it has."
            raise PackError(f"pack has no option {name!r}. {hint}")
        return PackOptions(**{name: value for name, value in given.items() if value is not None})

    def side(self, side: str) -> SideOptions:
        values: dict[str, Any] = {}
        for name in SideOptions._fields:
            own = getattr(self, f"{side}_{name}")
            values[name] = getattr(self, name, own) if own is None else own
        return SideOptions(**values)

    def changed_values(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {field.name: value for field in fields(self) if (value := getattr(self, field.name)) != field.default}

    def settled(self) -> tuple["PackOptions", list[str]]:
        """Whether to clean, with a sentence where that is not plain. ``TokenizerPlan`` settles each tokenizer."""
        limits = [name for name in _CLEANING if name in self.changed_values()]
        if not limits or self.clean:
            return self, []
        if self.clean is None:
            why = Message("The pairs were cleaned, because of ", settings_listed(limits), ".")
            return replace(self, clean=True), [why]
        return self, [Message("Cleaning is off, so ", settings_listed(limits), " had no effect.")]

    @property
    def workers(self) -> int:
        return self.jobs if self.jobs > 0 else max(1, settings.current().cores + 1 + self.jobs)


def _check_value(name: str, value: Any, *, is_switch: bool) -> None:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    number = isinstance(value, Real) and not isinstance(value, bool)
    if is_switch:
        fits, wanted = isinstance(value, bool), "true or false"
    elif name in _LEAST or name.endswith("vocab_size"):
        least = _LEAST.get(name, 1)
        fits, wanted = whole and least <= value < 2**62, f"a whole number of {least} or more"
    elif name.endswith("dropout"):
        fits, wanted = number and 0 <= value <= 1, "a chance from 0 to 1, such as 0.1"
    elif name.endswith("coverage"):
        fits, wanted = number and 0 < value <= 1, "a share above 0 and up to 1, such as 0.999"
    elif name == "max_ratio":
        fits, wanted = number and 1 <= value < 2**62, "a number of 1 or more, such as 2.5"
    elif name == "jobs":
        fits, wanted = whole and value != 0, "a number of jobs, -1 for every core, or -2 for all but one"
    elif name == "prefix":
        fits = isinstance(value, str) and len(value.encode(errors="replace")) < 200
        fits = fits and re.fullmatch(r"\w[\w.+-]*", value) is not None
        wanted = "a short file name of letters, digits, dots and dashes, such as en-fr"
    else:
        return
    if not fits:
        raise PackError(Setting(name), f" is {value!r}. Give {wanted}.")
