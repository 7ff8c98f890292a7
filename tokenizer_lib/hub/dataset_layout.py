"""Which of a dataset repo's files make up a config and a split. They are those that ``datasets`` picks.

A card's patterns are only ever matched against the repo's own list of files. So a card cannot point at a local file or
another host, as it can with that library.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from tokenizer_lib.errors import HubError, Setting
from tokenizer_lib.hub.names import HubId
from tokenizer_lib.wording import counted, listed

PARQUET_BRANCH = "refs/convert/parquet"

# The extensions that are read together.
_FAMILIES = (
    ("parquet", "geoparquet", "gpq"),
    ("jsonl", "json", "ndjson"),
    ("csv", "tsv"),
    ("txt",),
    ("fa", "fasta", "fna", "faa", "ffn", "frn"),
    ("tar",),
    ("zip",),
)
_FAMILY_OF = {extension: family for family in _FAMILIES for extension in family}
_WINS_A_TIE = ("csv", "json", "jsonl", "parquet")  # the last is the strongest
_NOT_DATA = (
    *("README.md", "config.json", "dummy_data.zip"),
    *("dataset_info.json", "dataset_infos.json", "dataset_dict.json"),
)
_ABOUT_OTHER_FILES = ("metadata.csv", "metadata.jsonl", "metadata.parquet")

_SPLIT_WORDS = {
    "train": "train|training",
    "validation": "validation|valid|dev|val",
    "test": "test|testing|eval|evaluation",
}
_EDGE = "[-._ 0-9]"
_IN_FOLDER = {split: re.compile(f"(^|/|{_EDGE})({words})({_EDGE}[^/]*)?/") for split, words in _SPLIT_WORDS.items()}
_IN_NAME = {split: re.compile(f"(^|/|{_EDGE})({words}){_EDGE}[^/]*$") for split, words in _SPLIT_WORDS.items()}
_SHARD = re.compile(r"data/([^/]*)-[0-9]{5}-of-[0-9]{5}[^/]*\.[^/]*")
_CONVERTED = re.compile(r"(partial-)?([^/]+?)(-part[0-9]+)?/[^/]+")
_MOST_LISTED = 25


class ChosenFiles(NamedTuple):
    config: str | None
    split: str
    paths: list[str]
    notes: tuple[str, ...] = ()


def select_files(
    repo: HubId, paths: Sequence[str], card: Mapping[str, Any], config: str | None, split: str | None
) -> ChosenFiles:
    is_converted = repo.revision == PARQUET_BRANCH
    config, entry = _config(repo, paths, {} if is_converted else card, config)
    folder = _word(entry.get("data_dir")).strip("/").removeprefix("./")
    prefix = f"{folder}/" if folder not in ("", ".") else ""
    inside = sorted(path.removeprefix(prefix) for path in paths if path.startswith(prefix))
    if declared := entry.get("data_files"):
        splits = _declared_splits(declared, inside)
    elif f"{repo.repo.rpartition('/')[2]}.py" in paths and not is_converted:
        raise _script(repo)  # what lies beside it is the script's input, such as a list of addresses
    else:
        splits = (is_converted and _converted_splits(inside)) or _splits_by_name(_data_files(inside))
    if not any(splits.values()):
        raise _no_data(repo, paths, declared=bool(declared))
    split = _chosen(repo, "split", split, [name for name, files in splits.items() if files], "train")
    files = splits[split] if declared else _of_one_format(splits[split])
    notes = []
    if others := sorted(set(splits[split]) - set(files)):
        notes.append(f"Left out {counted(len(others), 'file')} of another format, such as {prefix}{others[0][:100]}.")
    if is_converted and files[0].startswith("partial-"):
        notes.append(f"This is only the start of the {split} split: the Hub converts no more than 5 GB of a dataset.")
    return ChosenFiles(config, split, [prefix + path for path in files], tuple(notes))


def _config(
    repo: HubId, paths: Sequence[str], card: Mapping[str, Any], asked: str | None
) -> tuple[str | None, Mapping[str, Any]]:
    """Its name, and its entry in the card. Without one, a folder is a config."""
    if declared := [entry for entry in _as_list(card.get("configs")) if isinstance(entry, dict)]:
        configs = {_word(entry.get("config_name", "default")): entry for entry in declared}
        marked = next((name for name, entry in configs.items() if entry.get("default") is True), "default")
        name = _chosen(repo, "config", asked, list(configs), marked)
        return name, configs[name]
    if asked in (None, "default") and repo.revision != PARQUET_BRANCH:
        return asked, {}
    folders = sorted({path.partition("/")[0] for path in _data_files(paths) if "/" in path})
    name = _chosen(repo, "config", asked, folders or ["default"], "default")
    return name, {"data_dir": name}


def _chosen(repo: HubId, what: str, asked: str | None, names: Sequence[str], usual: str) -> str:
    if asked in names or (asked is None and (usual in names or len(names) == 1)):
        return asked or (usual if usual in names else names[0])
    shown = [name[:80] for name in names[:_MOST_LISTED]]
    shown += [f"{len(names) - _MOST_LISTED:,} more"] if len(names) > _MOST_LISTED else []
    problem = f"has no {what} {asked[:100]!r}" if asked else f"has several {what}s"
    raise HubError(f"{repo} {problem}. Choose from {listed(shown)} (", Setting(what, ...), ").")


def _declared_splits(data_files: Any, paths: Sequence[str]) -> dict[str, list[str]]:
    if isinstance(data_files, dict) and "path" not in data_files:
        data_files = [{"split": split, "path": patterns} for split, patterns in data_files.items()]
    splits: dict[str, dict[str, None]] = {}
    for item in _as_list(data_files):
        split, patterns = (item.get("split", "train"), item.get("path")) if isinstance(item, dict) else ("train", item)
        for pattern in _as_list(patterns):
            steps = _word(pattern).removeprefix("./").split("/")
            matches = [path for path in paths if _matches(path.split("/"), steps) and not _is_passed_over(path, steps)]
            splits.setdefault(_word(split), {}).update(dict.fromkeys(list(filter(_extensions, matches)) or matches))
    return {split: list(files) for split, files in splits.items()}


def _splits_by_name(data: Sequence[str]) -> dict[str, list[str]]:
    """The first rule that finds a file decides: the names of shards, of folders, of files, or else all is train."""
    shards: dict[str, list[str]] = {}
    for path in data:
        if shard := _SHARD.fullmatch(path):
            shards.setdefault(shard[1], []).append(path)
    by_folder, by_name = (
        {split: files for split, name in names.items() if (files := list(filter(name.search, data)))}
        for names in (_IN_FOLDER, _IN_NAME)
    )
    return shards or by_folder or by_name or {"train": list(data)}


def _converted_splits(paths: Sequence[str]) -> dict[str, list[str]]:
    """``SPLIT/FILE``, where a very large split has the folders ``SPLIT-part0`` and so on."""
    whole: dict[str, list[str]] = {}
    partial: dict[str, list[str]] = {}
    for path in _data_files(paths):
        if found := _CONVERTED.fullmatch(path):
            (partial if found[1] else whole).setdefault(found[2], []).append(path)
    return partial | whole


def _of_one_format(paths: Sequence[str]) -> list[str]:
    """Repos often hold the same rows twice, such as CSV beside Parquet. The commonest format is taken, and zips."""
    counts = Counter((one, _name(path) not in _ABOUT_OTHER_FILES) for path in paths for one in _extensions(path))

    def merit(found: tuple[str, bool]) -> tuple[bool, int, int, str]:
        extension, is_data = found
        return is_data, counts[found], _WINS_A_TIE.index(extension) if extension in _WINS_A_TIE else -1, extension

    if not counts:
        return list(paths)
    family = {*_FAMILY_OF[max(counts, key=merit)[0]], "zip"}
    return [path for path in paths if family.intersection(_extensions(path))]


def _data_files(paths: Iterable[str]) -> list[str]:
    """Where ``datasets`` would find none, A.CSV and a.tgz will do."""
    visible = [path for path in paths if not _is_passed_over(path)]
    return list(filter(_extensions, visible)) or [
        path for path in visible if _extensions(path.lower()) or path.endswith(".tgz")
    ]


def _extensions(path: str) -> list[str]:
    """``a.jsonl.gz`` has ``["jsonl"]``."""
    return [suffix for suffix in _name(path).split(".")[1:] if suffix in _FAMILY_OF]


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _is_passed_over(path: str, pattern: Sequence[str] = ("**",)) -> bool:
    """Hidden files, folders such as ``__MACOSX`` and the repo's own files count only where a pattern spells them."""
    steps = path.split("/")

    def special(parts: Sequence[str]) -> tuple[int, int]:
        return sum(part.startswith(".") for part in parts), sum(part.startswith("__") for part in parts[:-1])

    return special(steps) != special(pattern) or (steps[-1] in _NOT_DATA and steps[-1] != pattern[-1])


def _matches(steps: Sequence[str], pattern: Sequence[str]) -> bool:
    """``*`` stays inside a folder and ``**`` crosses any number. ``reached`` is how many steps may be used up."""
    reached = {0}
    for part in pattern:
        if part == "**":
            reached = set(range(min(reached), len(steps) + 1))
        else:
            reached = {used + 1 for used in reached if used < len(steps) and fnmatchcase(steps[used], part)}
        if not reached:
            return False
    return len(steps) in reached


def _script(repo: HubId) -> HubError:
    return HubError(
        f"{repo} is built by a script, and scripts are never run. Try its copy as {repo.repo}@{PARQUET_BRANCH}."
    )


def _no_data(repo: HubId, paths: Sequence[str], *, declared: bool) -> HubError:
    if declared:
        return HubError(
            f"The card of {repo} names data files that are not in its repo, and only the repo's own files are read. "
            "Choose another config, or download the files and give those."
        )
    if any(path.endswith(".py") for path in paths):
        return _script(repo)
    return HubError(f"{repo} has no Parquet, JSON, CSV or text files. Choose a dataset of text.")


def _word(value: Any) -> str:
    """YAML's aliases can make a small card hold a vast list, which must not be spelt out."""
    return "" if value is None or isinstance(value, list | dict) else str(value)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
