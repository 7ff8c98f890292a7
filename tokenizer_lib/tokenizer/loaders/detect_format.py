"""Which format a file or a folder holds, and the loader for it."""

from pathlib import Path

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.hub import download
from tokenizer_lib.tokenizer.loaders.completion import complete
from tokenizer_lib.tokenizer.loaders.sentencepiece_model import open_sentencepiece
from tokenizer_lib.tokenizer.loaders.tokenizer_json import parse_library, read_config, read_json
from tokenizer_lib.tokenizer.loaders.vocabulary_files import convert_with_transformers
from tokenizer_lib.tokenizer.provenance import Provenance
from tokenizer_lib.tokenizer.tokenizer import Tokenizer


def open_file(path: Path) -> Tokenizer:
    beside = {file.name for file in path.parent.glob("*.json")}
    if path.name == "tokenizer.json" and "tokenizer_config.json" in beside:
        return open_folder(path.parent)
    if path.name in ("vocab.txt", "vocab.json", "merges.txt", "tokenizer_config.json", "config.json"):
        raise TokenizerError(f"{path.name} is only a part of one. Give the whole folder, or its tokenizer.json.")
    content = path.read_bytes()
    # A SentencePiece model starts with a line feed and a length, which can spell "\n{".
    is_json = path.suffix.lower() == ".json" or (path.suffix.lower() != ".model" and content.lstrip()[:1] == b"{")
    return complete(parse_library(content), {}, Provenance()) if is_json else open_sentencepiece(content)


def open_folder(folder: Path) -> Tokenizer:
    names = {file.name for file in folder.iterdir()}
    config = read_config(folder)
    ours = "workbench.json" in names
    provenance = Provenance.from_dict(read_json(folder / "workbench.json")) if ours else Provenance()
    if "tokenizer.json" in names:
        model = (folder / "tokenizer.model").read_bytes() if ours and "tokenizer.model" in names else None
        return complete(parse_library((folder / "tokenizer.json").read_bytes()), config, provenance, model)
    if not names.intersection(download.OLDER_VOCABULARY_FILES):
        loose = sorted(name for name in names - set(download.SETTINGS_FILES) if name.endswith((".json", ".model")))
        hint = f"If {loose[0]} is one, give that file." if loose else "Give the folder that has one."
        raise TokenizerError(f"It holds no tokenizer.json, SentencePiece model or vocabulary file. {hint}")
    if config.get("tokenizer_class") or config.get("model_type"):
        return complete(convert_with_transformers(folder), config, provenance)
    if model_name := next((name for name in download.SENTENCEPIECE_FILES if name in names), None):
        return open_sentencepiece((folder / model_name).read_bytes())
    raise TokenizerError(
        "It has a vocabulary, but nothing says how to split words. "
        "Add the model's config.json or tokenizer_config.json."
    )
