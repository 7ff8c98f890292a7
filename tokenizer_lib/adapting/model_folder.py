"""Find and open the model that belongs to a tokenizer. PyTorch is needed only from here on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tokenizer_lib.adapting.embeddings import resize_embeddings
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.hub.download import read_file
from tokenizer_lib.hub.model_files import companion_files, holds_weights, read_if_there
from tokenizer_lib.hub.names import HubId
from tokenizer_lib.internals import is_failure
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.wording import counted


@dataclass
class BaseModel:
    source: str
    """A Hub id or a folder."""
    model: Any
    companions: dict[str, bytes]
    """Files that are copied as they are."""
    notes: list[str]


def check_torch() -> None:
    if find_spec("torch") is None:
        raise TokenizerError("Writing a model needs PyTorch. Install it with `pip install torch`, and run this again.")


def open_model(base: Tokenizer, argument: str) -> BaseModel:
    """From the folder that ``argument`` names, or else from the repo that the base, or its own base, came from."""
    path = Path(argument).expanduser()
    folder = path.parent if path.is_file() else path
    if holds_weights(folder):
        model, notes = load_model(str(folder))
        files = companion_files(lambda name: read_if_there(folder, name))
        return BaseModel(str(folder), model, files, notes)
    repo = _repo_of(base)
    model, notes = load_model(repo.repo, revision=repo.revision, subfolder=repo.subfolder or "")
    if not base.provenance.hub_repo:
        resize_embeddings(model, base)
    return BaseModel(repo.repo, model, companion_files(lambda name: read_file(repo, repo.path_of(name))), notes)


def load_model(source: str, **place: Any) -> tuple[Any, list[str]]:
    """In the class that it was saved from, so with its head. No code of the repo is run. Also returns notes."""
    import transformers

    with quiet_models(), _explained(source):
        config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False, **place)
        named = getattr(transformers, (config.architectures or ["AutoModel"])[0], transformers.AutoModel)
        options = {"dtype": "auto", "trust_remote_code": False, **place}
        model, loading = named.from_pretrained(source, output_loading_info=True, **options)
        unused = sorted(loading["unexpected_keys"])
        if any(".pooler." in key for key in unused):  # a masked language model leaves it out, but AutoModel wants it
            model.base_model.pooler = transformers.AutoModel.from_pretrained(source, **options).pooler
            unused = [key for key in unused if ".pooler." not in key]
    left_out = f"{type(model).__name__} does not use {counted(len(unused), 'tensor')} of {source}"
    return model.eval(), [f"{left_out}, such as {unused[0]}. Those are not saved."] if unused else []


@contextmanager
def quiet_models() -> Iterator[None]:
    """The library never prints, and ``transformers`` would draw its own bars and reports."""
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def _repo_of(base: Tokenizer) -> HubId:
    history = base.provenance
    if history.hub_repo:
        return HubId(history.hub_repo, history.hub_commit, history.hub_subfolder)
    earlier = history.base
    while earlier:
        if earlier.get("hub_repo"):
            return HubId(earlier["hub_repo"], earlier.get("hub_commit"), earlier.get("hub_subfolder"))
        earlier = earlier.get("base")
    raise TokenizerError(
        f"{base.name} comes with no model. Give as the base a model's Hub id, or a folder that holds its weights too."
    )


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except BaseException as error:  # each model type has its own code, which may raise anything
        if not is_failure(error):
            raise
        reason = " ".join(str(error).split())[:300]
        raise TokenizerError(
            f"Cannot open the model of {source}: {reason} "
            "Save the tokenizer alone, load the model yourself, and give both to resize_embeddings."
        ) from error
