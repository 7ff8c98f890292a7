"""What a run of ``write_tokens`` wrote. The same facts go into ``manifest.json``, which holds no path and no time."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tokenizer_lib.display import Displayed, short_repr
from tokenizer_lib.packing.token_files.sample import Stretch
from tokenizer_lib.tokenizer.saving import FOLDER_FILES
from tokenizer_lib.wording import counted

FORMAT_VERSION = 1
LABELLED_VERSION = 2
"""For conversations: the same, with labels or mask files, ``learnt_tokens`` and ``left_out``."""
MANIFEST_FILE = "manifest.json"

_PART_NAME = re.compile(r"(train|val)(-\d+)?(_mask)?\.(bin|idx|parquet)")


@dataclass(frozen=True)
class WrittenPart:
    files: tuple[str, ...]
    documents: int
    tokens: int


@dataclass(frozen=True, kw_only=True)
class WrittenSplit:
    documents: int
    tokens: int
    """With BOS and EOS."""
    unknown_ids: int
    changed_documents: int
    """Those whose ids decode to other text."""
    parts: tuple[WrittenPart, ...]
    learnt_tokens: int | None = None
    """Only for conversations."""


@dataclass(frozen=True, kw_only=True)
class TokenFiles(Displayed):
    folder: Path
    format: str
    dtype: str
    """The type of an id, as NumPy names it."""
    vocab_size: int
    """The highest id and one: how many embeddings a model needs."""
    bos_id: int | None
    """None unless it was written."""
    eos_id: int | None
    """None for conversations, which end as their template says."""
    train: WrittenSplit
    val: WrittenSplit
    holdout: dict[str, Any] | None
    """The rule that chose ``val``. None if that is empty."""
    corpus: dict[str, Any]
    """Its fingerprint."""
    tokenizer: dict[str, str]
    """The SHA-256 of each of its files that decides the ids."""
    left_out: list[dict[str, Any]]
    """Of conversations, the ``texts`` and ``characters`` of each ``field`` that reached no prompt."""
    sample: tuple[Stretch, ...]
    """The start and the end of the first document, decoded."""
    warnings: tuple[str, ...]
    """What the files lose of the text, and what is wrong with conversations."""
    notes: tuple[str, ...]
    """The warnings, and all else that the user should know."""

    def __repr__(self) -> str:
        return short_repr(
            self, f"{counted(self.train.tokens + self.val.tokens, 'token')} as {self.format} in {self.folder}"
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"sample": "".join(stretch.text for stretch in self.sample)}

    def manifest(self) -> dict[str, Any]:
        facts = self.to_dict()
        del facts["folder"], facts["warnings"], facts["notes"], facts["sample"]
        if self.train.learnt_tokens is not None:
            left_out = [{key: one[key] for key in ("field", "texts", "characters")} for one in self.left_out]
            return {"format_version": LABELLED_VERSION, **facts, "left_out": left_out}
        del facts["left_out"], facts["train"]["learnt_tokens"], facts["val"]["learnt_tokens"]
        return {"format_version": FORMAT_VERSION, **facts}


def earlier_files(folder: Path) -> frozenset[str]:
    """What an earlier run wrote there, and so may be replaced. A ``train.parquet`` of the user's own is not."""
    try:
        manifest = json.loads((folder / MANIFEST_FILE).read_bytes())
        names = [name for split in ("train", "val") for part in manifest[split]["parts"] for name in part["files"]]
        return frozenset({MANIFEST_FILE, *FOLDER_FILES, *filter(_PART_NAME.fullmatch, names)})
    except (OSError, ValueError, TypeError, KeyError):
        return frozenset()
