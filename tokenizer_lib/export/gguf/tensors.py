"""The tensors of a GGUF file and of a ``transformers`` folder, mapped from the disk and under the same names."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gguf import GGML_QUANT_SIZES, GGUF_DEFAULT_ALIGNMENT, MODEL_ARCH_NAMES, GGUFWriter, TensorNameMap, dequantize
from gguf import GGMLQuantizationType as Type
from gguf.utility import SafetensorsLocal
from numpy.typing import NDArray

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.hub.gguf_header import GgufHeader

_FLOATS = ("F32", "F16", "BF16")


class Tensor(NamedTuple):
    shape: tuple[int, ...]
    type: Type
    data: NDArray[np.uint8]

    @property
    def rows(self) -> NDArray[np.uint8]:
        """The bytes of each row. No block of a quantisation spans two."""
        return self.data.reshape(self.shape[0], -1)

    @property
    def bits(self) -> float:
        """For each number."""
        return 8 * self.data.size / math.prod(self.shape)

    def numbers(self, rows: Any) -> NDArray[np.float32]:
        return np.asarray(dequantize(np.ascontiguousarray(self.rows[rows]), self.type), np.float32)


def alignment(header: GgufHeader) -> int:
    return int(header.values.get("general.alignment", GGUF_DEFAULT_ALIGNMENT))


def gguf_tensors(path: Path, header: GgufHeader) -> dict[str, Tensor]:
    data = np.memmap(path, np.uint8, "r")[GGUFWriter.ggml_pad(header.size, alignment(header)) :]
    tensors = {}
    for name, shape, number, offset in header.tensors:
        if number not in GGML_QUANT_SIZES:
            raise TokenizerError(f"Its {name} has a quantisation that the gguf package does not know. Upgrade that.")
        block_numbers, block_bytes = GGML_QUANT_SIZES[Type(number)]
        end = offset + math.prod(shape) // block_numbers * block_bytes
        if end > len(data):
            raise TokenizerError("It is cut off. Download or convert it again.")
        tensors[name] = Tensor(shape, Type(number), data[offset:end])
    return tensors


def folder_tensors(folder: Path, architecture: str, blocks: int) -> dict[str, Tensor]:
    """Those that such a model has in a GGUF file."""
    if (known := next((one for one, name in MODEL_ARCH_NAMES.items() if name == architecture), None)) is None:
        raise TokenizerError(f"The gguf package does not know its architecture, {architecture[:40]!r}. Upgrade that.")
    names, tensors = TensorNameMap(known, blocks), {}
    for file in sorted(folder.glob("model*.safetensors")):
        try:
            for own_name, saved in SafetensorsLocal(file).tensors.items():
                spellings = (names.get_name(one, (".weight", ".bias")) for one in _spellings(own_name))
                if (name := next(filter(None, spellings), None)) and saved.dtype in _FLOATS:
                    data = np.memmap(file, np.uint8, "r", saved.data_range.offset, saved.data_range.size)
                    tensors[name] = Tensor(saved.shape, Type[saved.dtype], data)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise TokenizerError(f"{file} is cut off or damaged. Write that folder again.") from error
    return tensors


def _spellings(name: str) -> list[str]:
    """The converter's table leaves out some of what a model is wrapped in, such as a head or a vision model."""
    inner = name.replace("language_model.", "")
    return [inner, f"model.{inner}", inner.removeprefix("bert.").removeprefix("roberta.")]
