"""Open a tokenizer from a Hub id, a folder, a ``tokenizer.json`` or a SentencePiece ``.model``."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from tokenizer_lib import settings
from tokenizer_lib.errors import TokenizerError, WorkbenchError
from tokenizer_lib.files import PathLike
from tokenizer_lib.hub import download
from tokenizer_lib.hub.names import HubId, parse_hub_id
from tokenizer_lib.internals import is_failure
from tokenizer_lib.tokenizer.loaders import completion
from tokenizer_lib.tokenizer.loaders.detect_format import open_file, open_folder
from tokenizer_lib.tokenizer.tokenizer import Tokenizer


def load(
    source: PathLike,
    *,
    revision: str | None = None,
    repo: str | None = None,
    template: str | None = None,
    pair_template: str | None = None,
    token: str | None = None,
) -> Tokenizer:
    """Open a Hub id or URL, a folder, a ``tokenizer.json`` or a SentencePiece ``.model``.

    With ``repo``, a ``source`` file that is missing is first fetched from that Hub repo into its place.
    ``template``, such as ``"[BOS] A [EOS]"``, replaces the tokenizer's own.
    """
    if not isinstance(source, str | os.PathLike):
        raise TokenizerError(f"Cannot load a {type(source).__name__}. Give a Hub id, or the path of a saved tokenizer.")
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    exists = bool(str(source)) and os.path.exists(path)  # noqa: PTH110 (Path.exists raises for a long name)
    if not exists and repo is None and (shipped := _shipped(source)):
        path, exists = shipped, True
    if exists and revision is not None and repo is None:
        raise TokenizerError(f"{source} is on this machine, so it has no revisions. For the Hub's, give its URL.")
    if repo is not None and not exists:
        download.fetch_file(parse_hub_id(repo, revision), path, token=token)
    if exists or repo is not None:
        tokenizer = load_local(path)
    elif _looks_like_path(source):
        raise TokenizerError(f"There is no file or folder {source}. Check the name, or give a Hub id.")
    else:
        tokenizer = load_from_hub(parse_hub_id(str(source), revision), token=token)
    if pair_template is not None and template is None:
        raise TokenizerError("A pair template was given without the template for one text. Give both.")
    if template is not None:
        completion.set_template(tokenizer.library, template, pair_template)
    return tokenizer


def load_from_hub(hub_id: HubId, *, token: str | None = None, cache: Path | None = None) -> Tokenizer:
    """Never opens a local path, so it is safe for what a stranger typed."""
    folder, commit = download.fetch_tokenizer(hub_id, token=token, cache=cache)
    with _explained(str(hub_id)):
        tokenizer = open_folder(folder)
    provenance = replace(tokenizer.provenance, hub_repo=hub_id.repo, hub_commit=commit)
    return tokenizer.replace(name=hub_id.repo.rpartition("/")[2], provenance=provenance)


def load_local(path: Path, *, shown_as: str | None = None) -> Tokenizer:
    """``shown_as`` stands for the path in messages, for a file that a visitor uploaded."""
    with _explained(shown_as or str(path)):
        tokenizer = open_folder(path) if path.is_dir() else open_file(path)
    named = path.absolute().parent if path.name in ("tokenizer.json", "tokenizer.model") else path.absolute()
    return tokenizer.replace(name=named.name if named.is_dir() else named.stem)


def _shipped(source: PathLike) -> Path | None:
    """The samples open by name from any folder, since an installed copy keeps them inside the package."""
    named = re.fullmatch(r"(?:trained_tokenizers/)?(sample-[\w-]{1,80})", str(source))
    folder = named and settings.current().shipped_folder / named[1]
    return folder if folder and folder.is_dir() else None


def _looks_like_path(source: PathLike) -> bool:
    text = str(source)
    if "://" in text or text.startswith(("huggingface.co/", "www.huggingface.co/", "hf.co/")):
        return False
    repo = text.partition("@")[0]
    owner_is_folder = "/" in repo and repo.partition("/")[0] == "trained_tokenizers"
    marks = text.startswith((".", "/", "~")) or text.endswith((".json", ".model", "/")) or "\\" in text
    return not isinstance(source, str) or marks or owner_is_folder or repo.count("/") > 1


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except WorkbenchError as error:
        raise TokenizerError(f"Cannot open {source} as a tokenizer. ", error.message) from error
    except OSError as error:
        raise TokenizerError(f"Cannot read {source}: {error.strerror or error}. Check its permissions.") from error
    except BaseException as error:
        if not is_failure(error):
            raise
        raise TokenizerError(
            f"Cannot open {source} as a tokenizer: it is damaged or of another format ({str(error)[:200]}). "
            "Give a whole tokenizer.json, a SentencePiece .model or a saved folder."
        ) from error
