"""Run a model where it is fastest, and hand it back as it came."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.chat.template import document_end

# The rest of a GPU's free memory is left for activations.
_MOST_OF_GPU = 0.6
_LEAST_LAYERS = 3


def is_language_model(model: Any) -> bool:
    """Whether it continues a text by itself, unlike an encoder or a model that translates."""
    return bool(model.can_generate()) and not model.config.is_encoder_decoder


def opening_ids(tokenizer: Tokenizer) -> list[int]:
    """What a language model reads before a text, so that it predicts the first token too."""
    if tokenizer.layout.opening:
        return list(tokenizer.layout.opening)
    opener = document_end(tokenizer) or tokenizer.roles.bos or tokenizer.roles.eos
    return tokenizer.encode(opener or "\n", add_special_tokens=False)[-1:]


def written_after(model: Any, ids: Any, attention_mask: Any, **decoding: Any) -> list[list[int]]:
    """One continuation of each row, whatever else the model's own generation settings ask for."""
    plain = {"num_beams": 1, "num_return_sequences": 1, "stop_strings": None, "return_dict_in_generate": False}
    written = model.generate(input_ids=ids, attention_mask=attention_mask, **plain, **decoding)
    rows: list[list[int]] = written[:, ids.shape[1] :].tolist()
    return rows


def encoder_of(model: Any) -> Any:
    """The part that turns ids into hidden states. CLIP has one for text and one for images."""
    if model.config.is_encoder_decoder:
        return model.get_encoder()
    return getattr(model.base_model, "text_model", model.base_model)


def most_positions(model: Any) -> int:
    limit = getattr(model.config.get_text_config(), "max_position_embeddings", None)
    return limit if isinstance(limit, int) and limit > 0 else 1 << 30


@contextmanager
def first_layers(model: Any, share: float) -> Iterator[None]:
    """Inside the block only that share of the model's layers run. Each later one hands on the last result."""
    import torch

    stacks = (one for one in encoder_of(model).modules() if isinstance(one, torch.nn.ModuleList))
    layers = list(max(stacks, key=lambda stack: sum(one.numel() for one in stack.parameters()), default=()))
    depth, results = max(round(share * len(layers)), _LEAST_LAYERS), dict[str, Any]()
    with ExitStack() as undo:
        if depth < len(layers):
            undo.enter_context(layers[depth - 1].register_forward_hook(lambda *call: results.update(last=call[-1])))
        for layer in layers[depth:]:
            undo.enter_context(patch.object(layer, "forward", lambda *_, **__: results["last"]))
        yield


@contextmanager
def ready_to_run(model: Any) -> Iterator[None]:
    """Inside the block the model is frozen, has no dropout, and is on a GPU if one has room for it.

    Sixteen-bit weights are widened, because most CPUs are slow at them and float16 loses small gradients.
    Narrowing them again gives back the same bits.
    """

    tensors = [*model.parameters(), *model.buffers()]
    states = [(tensor.device, tensor.dtype, tensor.requires_grad) for tensor in tensors]
    modes = {layer: layer.training for layer in model.modules()}
    gpu = _free_gpu(tensors)
    try:
        for tensor in tensors:
            tensor.requires_grad_(False)
            device = gpu or tensor.device
            _move(tensor, device, _running_type(tensor, device))
        model.eval()
        yield
    finally:
        for tensor, (device, dtype, learns) in zip(tensors, states, strict=True):
            _move(tensor, device, dtype)
            tensor.requires_grad_(learns)
        for layer, mode in modes.items():
            layer.training = mode


def _move(tensor: Any, device: Any, dtype: Any) -> None:
    """The tensor stays the same object, so tied tables stay tied."""
    tensor.data = tensor.data.to(device, dtype)


def _running_type(tensor: Any, device: Any) -> Any:
    import torch

    is_narrow = tensor.dtype == torch.float16 or (tensor.dtype == torch.bfloat16 and device.type != "cuda")
    return torch.float32 if is_narrow else tensor.dtype


def _free_gpu(tensors: list[Any]) -> Any:
    """None if the model is on a GPU already, or fits on none."""
    import torch

    if any(tensor.device.type != "cpu" for tensor in tensors):
        return None
    if torch.cuda.is_available():
        gpu, room = torch.device("cuda"), torch.cuda.mem_get_info()[0]
    elif torch.backends.mps.is_available() and all(tensor.dtype != torch.float64 for tensor in tensors):
        gpu, room = torch.device("mps"), torch.mps.recommended_max_memory()
    else:
        return None
    size = sum(tensor.numel() * _running_type(tensor, gpu).itemsize for tensor in tensors)
    return gpu if size < _MOST_OF_GPU * room else None
