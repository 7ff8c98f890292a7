"""Find what ``load`` was given: a file, a folder, a name on the Hub or at OpenAI, or another library's tokenizer."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib import settings
from tokenizer_lib.errors import HubError, OutputError, TokenizerError, WorkbenchError
from tokenizer_lib.files import PathLike, full_scratch_explained, scratch_folder, write_files
from tokenizer_lib.hub import download, openai
from tokenizer_lib.hub.access import HubUnreachableError, NoRepoError
from tokenizer_lib.hub.names import HubId, is_address, parse_hub_id
from tokenizer_lib.hub.tokenizer_files import MAIN_FILES, is_gguf
from tokenizer_lib.internals import is_failure
from tokenizer_lib.tokenizer.loaders import completion
from tokenizer_lib.tokenizer.loaders.detect_format import Given, open_file, open_folder
from tokenizer_lib.tokenizer.loaders.sentencepiece_model import TEMPLATE_GUESS
from tokenizer_lib.tokenizer.model_class import untried_class
from tokenizer_lib.tokenizer.saving import folder_files
from tokenizer_lib.tokenizer.tokenizer import Tokenizer

_FILE_ENDINGS = (".json", ".model", ".tiktoken", ".zip", ".txt", ".gguf", "/")


def load(
    source: PathLike | Any,
    *,
    revision: str | None = None,
    subfolder: str | None = None,
    repo: str | None = None,
    template: str | None = None,
    pair_template: str | None = None,
    pattern: str | None = None,
    special_tokens: Sequence[str] | Mapping[str, int] | None = None,
    token: str | None = None,
) -> Tokenizer:
    """Open a Hub id or URL, an OpenAI name such as ``gpt-4o``, a folder or its zip, a tokenizer's file, a GGUF
    model, or a tokenizer of ``transformers``, ``tokenizers`` or ``tiktoken``.

    With ``repo``, a ``source`` file that is missing is first fetched from that Hub repo into its place. A GGUF
    file stays on the Hub, and only its start is read.
    ``template``, such as ``"[BOS] A [EOS]"``, replaces the tokenizer's own.
    ``pattern`` and ``special_tokens`` are for a rank file, which holds neither. A GGUF file takes ``pattern`` too.
    """
    if pair_template is not None and template is None:
        raise TokenizerError("A pair template was given without the template for one text. Give both.")
    options = {"pattern": pattern, "special_tokens": special_tokens}
    given = {name: value for name, value in options.items() if value is not None}
    if not isinstance(source, str | os.PathLike):
        tokenizer = _from_memory(source, given)
    elif repo is not None and is_gguf(str(source)) and not os.path.exists(source):  # noqa: PTH110
        tokenizer = load_from_hub(parse_hub_id(repo, revision, Path(source).name), token=token, given=given)
    elif path := _local_path(source, revision, repo, token):
        if subfolder and not (path := path / subfolder).is_dir():
            raise TokenizerError(f"{source} has no folder {subfolder}. Check the name.")
        tokenizer = load_local(path, given=given)
    else:
        with _not_here_either(str(source)):
            tokenizer = load_from_hub(parse_hub_id(str(source), revision, subfolder), token=token, given=given)
    return tokenizer if template is None else _with_template(tokenizer, template, pair_template)


def load_from_hub(
    hub_id: HubId, *, token: str | None = None, cache: Path | None = None, given: Given | None = None
) -> Tokenizer:
    """Never opens a local path, so it is safe for what a stranger typed."""
    fetched = download.fetch_tokenizer(hub_id, token=token, cache=cache)
    folder = fetched.folder if given else fetched.quick_folder or convert_fetched(fetched, str(hub_id))
    tokenizer = load_local(folder, shown_as=str(hub_id), given=given)
    return with_origin(tokenizer.replace(name=hub_id.name), hub_id, fetched.commit)


def with_origin(tokenizer: Tokenizer, hub_id: HubId, commit: str | None) -> Tokenizer:
    """An encoding of OpenAI's has no commit, and no repo to record."""
    if commit is None:
        return tokenizer
    origin = replace(tokenizer.provenance, hub_repo=hub_id.repo, hub_commit=commit, hub_subfolder=hub_id.subfolder)
    return tokenizer.replace(provenance=origin)


def convert_fetched(fetched: download.Fetched, shown_as: str) -> Path:
    """Converting takes seconds, so the result is kept with the download."""
    return download.keep_converted(fetched, converted_files(load_local(fetched.folder, shown_as=shown_as)))


def converted_files(tokenizer: Tokenizer) -> dict[str, bytes]:
    """A folder that ``load`` opens quickly as the same tokenizer."""
    return folder_files(tokenizer, untried_class(tokenizer))


def load_local(path: Path, *, shown_as: str | None = None, given: Given | None = None) -> Tokenizer:
    """``shown_as`` stands for the path in messages, for a file that a visitor uploaded."""
    with _explained(shown_as or str(path)):
        tokenizer = open_folder(path, given or {}) if path.is_dir() else open_file(path, given or {})
    named = path.absolute().parent if path.name in MAIN_FILES else path.absolute()
    return tokenizer.replace(name=named.name if named.is_dir() else file_stem(named))


def file_stem(path: Path) -> str:
    """Mistral puts a version behind the suffix, as in ``mistral.model.v3``."""
    return path.stem.removesuffix(".model")


def _local_path(source: PathLike, revision: str | None, repo: str | None, token: str | None) -> Path | None:
    """None for what can only be a name."""
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    exists = bool(str(source)) and os.path.exists(path)  # noqa: PTH110 (Path.exists raises for a long name)
    if repo is not None:
        if not exists:
            download.fetch_file(parse_hub_id(repo, revision), path, token=token)
        return path
    found = path if exists else _shipped(source)
    if found and revision is not None:
        raise TokenizerError(f"{source} is on this machine, so it has no revisions. For the Hub's, give its URL.")
    if not found and _looks_like_path(source):
        raise TokenizerError(f"There is no file or folder {source}. Check the name, or give a Hub id.")
    return found


def _from_memory(source: Any, given: Given) -> Tokenizer:
    """Each library saves its own tokenizer, which leaves the user's object as it is."""
    library = type(source).__module__.partition(".")[0]
    with scratch_folder() as scratch:
        if isinstance(source, LibraryTokenizer) or (library == "tokenizers" and hasattr(source, "to_str")):
            name = "tokenizer"
            with _explained("this object"), full_scratch_explained():
                source.save(str(Path(scratch, "tokenizer.json")))
        elif hasattr(source, "save_pretrained") and hasattr(source, "get_vocab"):
            name = Path(source.name_or_path).name or "tokenizer"
            with _explained(name), full_scratch_explained():
                source.save_pretrained(scratch)
        elif library == "tiktoken":
            name = source.name
            write_files(scratch, openai.encoding_files(source))
        else:
            raise TokenizerError(
                f"Cannot load a {type(source).__name__}. Give a Hub id, the path of a saved tokenizer, "
                "or a tokenizer of transformers, tokenizers or tiktoken."
            )
        return load_local(scratch, shown_as=name, given=given).replace(name=name)


def _with_template(tokenizer: Tokenizer, template: str, pair_template: str | None) -> Tokenizer:
    completion.set_template(tokenizer.library, template, pair_template)
    # Llama's class in transformers 4 builds its template from these two.
    if "add_bos_token" in tokenizer.config or "add_eos_token" in tokenizer.config:
        words = template.split()
        tokenizer.config["add_bos_token"] = words[0] == tokenizer.roles.bos
        tokenizer.config["add_eos_token"] = words[-1] == tokenizer.roles.eos
    notes = tuple(note for note in tokenizer.provenance.notes if not note.startswith(TEMPLATE_GUESS))
    return tokenizer.replace(provenance=replace(tokenizer.provenance, notes=notes))


def _shipped(source: PathLike) -> Path | None:
    """The samples open by name from any folder, since an installed copy keeps them inside the package."""
    named = re.fullmatch(r"(?:trained_tokenizers/)?(sample-[\w-]{1,80})", str(source))
    folder = named and settings.current().shipped_folder / named[1]
    return folder if folder and folder.is_dir() else None


def _looks_like_path(source: PathLike) -> bool:
    text = str(source)
    if is_address(text):
        return False
    repo = text.partition("@")[0]
    owner_is_folder = "/" in repo and repo.partition("/")[0] == "trained_tokenizers"
    marks = text.startswith((".", "/", "~")) or text.endswith(_FILE_ENDINGS) or "\\" in text
    return not isinstance(source, str) or marks or owner_is_folder or repo.count("/") > 1


@contextmanager
def _not_here_either(source: str) -> Iterator[None]:
    """A name such as ``out/mine`` may be a mistyped folder just as well as a Hub id."""
    try:
        yield
    except (NoRepoError, HubUnreachableError) as error:
        if is_address(source):
            raise
        owner, slash, _ = source.partition("/")
        if slash and Path(owner).is_dir():
            raise TokenizerError(f"There is no file or folder {source}. Check the name, or give a Hub id.") from error
        raise HubError(f"There is no file or folder {source[:200]} here. ", error.message) from error


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except OutputError:  # the disk is at fault, not the tokenizer
        raise
    except WorkbenchError as error:
        raise TokenizerError(f"Cannot open {source} as a tokenizer. ", error.message) from error
    except OSError as error:
        raise TokenizerError(f"Cannot read {source}: {error.strerror or error}. Check its permissions.") from error
    except BaseException as error:
        if not is_failure(error):
            raise
        raise TokenizerError(
            f"Cannot open {source} as a tokenizer: it is damaged or of another format ({str(error)[:200]}). "
            "Give a whole tokenizer.json, SentencePiece .model, rank file or saved folder."
        ) from error
