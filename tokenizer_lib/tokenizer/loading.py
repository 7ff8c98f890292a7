"""Open a tokenizer from a Hub id, a folder, a ``tokenizer.json`` or a SentencePiece ``.model``."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib import settings
from tokenizer_lib.errors import TokenizerError, WorkbenchError
from tokenizer_lib.files import PathLike
from tokenizer_lib.hub import download
from tokenizer_lib.hub.names import HubId, parse_hub_id
from tokenizer_lib.tokenizer import completion, from_sentencepiece
from tokenizer_lib.tokenizer.provenance import Provenance
from tokenizer_lib.tokenizer.tokenizer import Tokenizer

# Settings that matter to a model and that no class's pipeline depends on.
_KEPT_SETTINGS = ("chat_template", "model_max_length", "model_input_names", "padding_side", "truncation_side")
# Their templates look like BERT's, but their models refuse type ids.
_WITHOUT_TYPE_IDS = ("distilbert", "modernbert", "mpnet")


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
        tokenizer = _open_folder(folder)
    provenance = replace(tokenizer.provenance, hub_repo=hub_id.repo, hub_commit=commit)
    return tokenizer.replace(name=hub_id.repo.rpartition("/")[2], provenance=provenance)


def load_local(path: Path, *, shown_as: str | None = None) -> Tokenizer:
    """``shown_as`` stands for the path in messages, for a file that a visitor uploaded."""
    with _explained(shown_as or str(path)):
        tokenizer = _open_folder(path) if path.is_dir() else _open_file(path)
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
        raise TokenizerError(f"Cannot open {source} as a tokenizer. {error}") from error
    except OSError as error:
        raise TokenizerError(f"Cannot read {source}: {error.strerror or error}. Check its permissions.") from error
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # the libraries raise bare Exceptions and Rust panics for a damaged file
        raise TokenizerError(
            f"Cannot open {source} as a tokenizer: it is damaged or of another format ({str(error)[:200]}). "
            "Give a whole tokenizer.json, a SentencePiece .model or a saved folder."
        ) from error


def _open_file(path: Path) -> Tokenizer:
    beside = {file.name for file in path.parent.glob("*.json")}
    if path.name == "tokenizer.json" and "tokenizer_config.json" in beside:
        return _open_folder(path.parent)
    if path.name in ("vocab.txt", "vocab.json", "merges.txt", "tokenizer_config.json", "config.json"):
        raise TokenizerError(f"{path.name} is only a part of one. Give the whole folder, or its tokenizer.json.")
    content = path.read_bytes()
    # A SentencePiece model starts with a line feed and a length, which can spell "\n{".
    is_json = path.suffix.lower() == ".json" or (path.suffix.lower() != ".model" and content.lstrip()[:1] == b"{")
    return _complete(_parse_library(content), {}, Provenance()) if is_json else _open_sentencepiece(content)


def _open_folder(folder: Path) -> Tokenizer:
    names = {file.name for file in folder.iterdir()}
    config = _read_config(folder)
    ours = "workbench.json" in names
    provenance = Provenance.from_dict(_read_json(folder / "workbench.json")) if ours else Provenance()
    if "tokenizer.json" in names:
        model = (folder / "tokenizer.model").read_bytes() if ours and "tokenizer.model" in names else None
        return _complete(_parse_library((folder / "tokenizer.json").read_bytes()), config, provenance, model)
    if not names.intersection(download.OLDER_VOCABULARY_FILES):
        loose = sorted(name for name in names - set(download.SETTINGS_FILES) if name.endswith((".json", ".model")))
        hint = f"If {loose[0]} is one, give that file." if loose else "Give the folder that has one."
        raise TokenizerError(f"It holds no tokenizer.json, SentencePiece model or vocabulary file. {hint}")
    if config.get("tokenizer_class") or config.get("model_type"):
        return _complete(_convert_with_transformers(folder), config, provenance)
    if model_name := next((name for name in download.SENTENCEPIECE_FILES if name in names), None):
        return _open_sentencepiece((folder / model_name).read_bytes())
    raise TokenizerError(
        "It has a vocabulary, but nothing says how to split words. "
        "Add the model's config.json or tokenizer_config.json."
    )


def _open_sentencepiece(model: bytes) -> Tokenizer:
    proto = from_sentencepiece.parse_model(model)
    library, roles = from_sentencepiece.convert(proto), from_sentencepiece.model_roles(proto)
    if roles.eos is not None:
        completion.set_template(library, f"A {roles.eos}")
    tokenizer = Tokenizer(library, roles=roles, sentencepiece_model=model)
    tokenizer.backend  # noqa: B018 (a model that SentencePiece itself refuses must fail here)
    return tokenizer


def _complete(
    library: LibraryTokenizer, config: dict[str, Any], provenance: Provenance, model: bytes | None = None
) -> Tokenizer:
    if library.model.id_to_token(0) is None and not library.get_vocab_size(with_added_tokens=False):
        raise TokenizerError("Its vocabulary is empty. Train it before saving it.")
    baked = tuple(setting for setting in ("padding", "truncation") if getattr(library, setting))
    library.no_padding()
    library.no_truncation()
    if dropout := getattr(library.model, "dropout", None):
        library.model.dropout = None
    completion.add_configured_tokens(library, config)
    roles = completion.settle_roles(library, config)
    completion.add_missing_decoder(library)
    model_type = config.get("model_type") or provenance.model_type
    kept = {"model_input_names": ["input_ids", "attention_mask"]} if model_type in _WITHOUT_TYPE_IDS else {}
    return Tokenizer(
        library,
        roles=roles,
        provenance=replace(provenance, baked_lengths=baked, baked_dropout=dropout or None, model_type=model_type),
        sentencepiece_model=model,
        config=kept | {name: config[name] for name in _KEPT_SETTINGS if config.get(name) is not None},
    )


def _parse_library(content: bytes) -> LibraryTokenizer:
    if content.startswith(b"version https://git-lfs"):
        raise TokenizerError("It is a Git LFS pointer, not the file itself. Run `git lfs pull` in its repo.")
    return LibraryTokenizer.from_str(content.decode(json.detect_encoding(content)))


def _read_config(folder: Path) -> dict[str, Any]:
    model = _read_json(folder / "config.json")
    config: dict[str, Any] = {name: model[name] for name in ("model_type", "tokenizer_class") if name in model}
    config |= _read_json(folder / "special_tokens_map.json") | _read_json(folder / "tokenizer_config.json")
    if (chat_template := folder / "chat_template.jinja").is_file():
        config["chat_template"] = chat_template.read_text(encoding="utf-8")
    return config


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        raise TokenizerError(f"Its {path.name} is not a JSON object ({error}). Save or download it again.") from error


def _convert_with_transformers(folder: Path) -> LibraryTokenizer:
    os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")
    from transformers import AutoTokenizer

    # A config can name other files and other code, so only the known files go along, without those entries.
    with tempfile.TemporaryDirectory() as scratch:
        for name in (*download.OLDER_VOCABULARY_FILES, *download.SETTINGS_FILES):
            if name in ("config.json", "tokenizer_config.json", "special_tokens_map.json"):
                entries = _read_json(folder / name).items()
                kept = {key: value for key, value in entries if not key.endswith(("_file", "_files", "_map", "_path"))}
                if kept:
                    Path(scratch, name).write_text(json.dumps(kept))
            elif (folder / name).is_file():
                shutil.copyfile(folder / name, Path(scratch, name))
        converted = AutoTokenizer.from_pretrained(scratch, trust_remote_code=False, local_files_only=True)
    library = getattr(converted, "backend_tokenizer", None)
    if library is None or library.get_vocab_size(with_added_tokens=False) <= len(converted.all_special_tokens):
        raise TokenizerError(
            "It needs Python code of its own, or some of its vocabulary files are missing. "
            "Use a copy that has a tokenizer.json."
        )
    return LibraryTokenizer.from_str(library.to_str())
