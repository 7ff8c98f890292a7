"""Open the model that belongs to a tokenizer, and write it again. PyTorch is needed only from here on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tokenizer_lib.adapting.embeddings import Stage, changes_since, resize_embeddings
from tokenizer_lib.adapting.id_tables import row_count
from tokenizer_lib.adapting.model_companions import bound_to_vocabulary, copy_companions
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.files import native_write_errors, write_errors_explained, write_files
from tokenizer_lib.hub import model_files
from tokenizer_lib.hub.model_download import fetch_companions
from tokenizer_lib.hub.names import HubId
from tokenizer_lib.internals import is_failure
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.saving import folder_files
from tokenizer_lib.wording import counted, listed

_GENERATION_FILE = "generation_config.json"


@dataclass
class BaseModel:
    source: str
    """A Hub id or a folder."""
    model: Any
    stage: Stage
    """Where the model stood in its files, and so where its companions do."""
    companions: dict[str, Path]
    """The other files of its folder."""
    notes: list[str]


def check_torch() -> None:
    if find_spec("torch") is None:
        raise TokenizerError("Writing a model needs PyTorch. Install it with `pip install torch`, and run this again.")


def open_model(base: Tokenizer, argument: str) -> BaseModel:
    """From the folder that ``argument`` names, or else from the repo that the base, or its own base, came from."""
    path = Path(argument).expanduser()
    folder = path.parent if path.is_file() else path
    stale: list[str] | None
    if model_files.holds_weights(folder):
        model, notes = load_model(source := str(folder))
        copied, stale = model_files.sort_files(model_files.files_under(folder), model_files.modules_in(folder))
        files = {name: folder / name for name in copied}
    else:
        repo = _repo_of(base)
        model, notes = load_model(source := repo.repo, revision=repo.revision, subfolder=repo.subfolder or "")
        with write_errors_explained("the Hub's cache"):
            files, stale = fetch_companions(repo)
    if stale is None:
        notes.append(f"The host does not list the files of {source}, so only the usual ones were copied.")
    stage = Stage.of(model)
    if left := sorted([*(stale or ()), *bound_to_vocabulary(files, stage.rows)]):
        notes.append(f"Left out, as made for the old vocabulary: {listed(left)}. Make what you need of those anew.")
    # A model that has a row for each id may have been resized, and trained, by other means.
    pending = changes_since(stage, base)
    if pending and (stage.rows != base.highest_id + 1 or any(change.old_ids for change in pending)):
        resize_embeddings(model, base)
    return BaseModel(source, model, stage, {name: path for name, path in files.items() if name not in left}, notes)


def write_model(opened: BaseModel, model: Any, made: Tokenizer, folder: Path) -> None:
    """Fill an empty folder with the adapted ``model``, its tokenizer and the other files of the original."""
    import transformers

    write_files(folder, folder_files(made))
    generation = model.generation_config if model.can_generate() else None
    files = {name: path for name, path in opened.companions.items() if name != _GENERATION_FILE or not generation}
    sizes = (opened.stage.rows, row_count(model))
    copied = copy_companions(files, changes_since(opened.stage, made), sizes, made, folder)
    setattr(model.config, model_files.COPIED_SETTING, copied)
    if generation:  # transformers loads settings that it will not save, such as a temperature without sampling
        model.generation_config = transformers.GenerationConfig()
    try:
        with quiet_models(), native_write_errors():
            model.save_pretrained(folder)
    finally:
        if generation:
            model.generation_config = generation
    if generation:
        generation.to_json_file(folder / _GENERATION_FILE, use_diff=True, keys_to_pop=["compile_config"])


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
