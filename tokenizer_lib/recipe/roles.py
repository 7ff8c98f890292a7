"""Which special token does which job."""

from collections.abc import Container
from dataclasses import asdict, dataclass

USUAL_NAMES = {
    "pad": ("<pad>", "[PAD]", "<PAD>", "<|padding|>", "<|pad|>"),
    "bos": ("<s>", "[BOS]", "<bos>", "<BOS>", "[SOS]", "<|begin_of_text|>", "<|startoftext|>", "<|endoftext|>"),
    "eos": ("</s>", "[EOS]", "<eos>", "<EOS>", "<|end_of_text|>", "<|endoftext|>"),
    "unk": ("<unk>", "[UNK]", "<UNK>", "<|unk|>"),
    "mask": ("<mask>", "[MASK]", "<MASK>"),
    "cls": ("[CLS]", "<cls>"),
    "sep": ("[SEP]", "<sep>"),
}


@dataclass(frozen=True)
class Roles:
    """Which special token does each job: ``Roles(pad="<pad>", eos="</s>")``."""

    pad: str | None = None
    bos: str | None = None
    eos: str | None = None
    unk: str | None = None
    mask: str | None = None
    cls: str | None = None
    sep: str | None = None

    @staticmethod
    def from_usual_names(tokens: Container[str]) -> "Roles":
        """``["[PAD]", "[EOS]"]`` gives ``Roles(pad="[PAD]", eos="[EOS]")``."""
        found = {role: next((name for name in names if name in tokens), None) for role, names in USUAL_NAMES.items()}
        return Roles(**found)

    def assigned(self) -> dict[str, str]:
        return {role: token for role, token in asdict(self).items() if token is not None}
