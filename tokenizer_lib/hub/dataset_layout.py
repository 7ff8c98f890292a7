"""Which of a dataset repo's files make up a config and a split.

A card's patterns are only ever matched against the repo's own list of files. So a card cannot point at a local file or
another host, as it can with the ``datasets`` library.
"""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from tokenizer_lib.errors import HubError, Setting
from tokenizer_lib.wording import listed

_DATA = re.compile(r"\.(parquet|jsonl|ndjson|json|csv|tsv|txt|zip|tar|tgz)(\.(gz|bz2|xz|zst|zstd))?$", re.IGNORECASE)
_NOT_DATA = ("dataset_infos.json", "dataset_info.json", "dataset_dict.json", "state.json", "config.json")
_NOT_DATA_STEMS = ("readme", "license", "requirements")
_SPLIT_WORDS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev"),
    "test": ("test", "testing", "eval", "evaluation"),
}
_MOST_LISTED = 25


class ChosenFiles(NamedTuple):
    config: str | None
    split: str
    paths: list[str]


def select_files(
    repo: str, paths: Sequence[str], card: Mapping[str, Any], config: str | None, split: str | None
) -> ChosenFiles:
    declared = [entry for entry in _as_list(card.get("configs")) if isinstance(entry, dict)]
    entry: Mapping[str, Any] = {}
    if declared:
        configs = {_word(entry.get("config_name", "default")): entry for entry in declared}
        marked = next((name for name, entry in configs.items() if entry.get("default") is True), "default")
        config = _chosen(repo, "config", config, list(configs), marked)
        entry = configs[config]
    elif config not in (None, "default"):  # as on the branch refs/convert/parquet, where a folder is a config
        folders = sorted({path.partition("/")[0] for path in _data_files(paths) if "/" in path})
        entry = {"data_dir": _chosen(repo, "config", config, folders or ["default"], "default")}
    folder = _word(entry.get("data_dir")).strip("/").removeprefix("./")
    prefix = f"{folder}/" if folder not in ("", ".") else ""
    inside = sorted(path.removeprefix(prefix) for path in paths if path.startswith(prefix))
    splits = _declared_splits(entry["data_files"], inside) if entry.get("data_files") else _splits_by_name(inside)
    if not any(splits.values()):
        raise _no_data(repo, paths, declared=bool(entry.get("data_files")))
    split = _chosen(repo, "split", split, [name for name, files in splits.items() if files], "train")
    return ChosenFiles(config, split, [prefix + path for path in splits[split]])


def _chosen(repo: str, what: str, asked: str | None, names: Sequence[str], usual: str) -> str:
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
            matches = (path for path in paths if _matches(path.split("/"), steps) and not _is_about_the_data(path))
            splits.setdefault(_word(split), {}).update(dict.fromkeys(matches))
    return {split: list(files) for split, files in splits.items()}


def _splits_by_name(paths: Sequence[str]) -> dict[str, list[str]]:
    """Files or folders called train, dev or test; or data/SPLIT-00000-of-00001; or else everything is train."""
    data = _data_files(paths)
    splits: dict[str, list[str]] = {}
    for path in data:
        words = set(re.split(r"[^a-z]+", path.lower()))
        named = (split for split, spellings in _SPLIT_WORDS.items() if words.intersection(spellings))
        shard = re.fullmatch(r"data/(\w+)-\d{5}-of-\d{5}.*", path)
        if split := shard[1] if shard else next(named, None):
            splits.setdefault(split, []).append(path)
    return {split: _of_one_format(files) for split, files in (splits or {"train": data}).items()}


def _of_one_format(paths: Sequence[str]) -> list[str]:
    """Repos often hold the same rows twice, such as CSV beside Parquet."""
    by_format: dict[str, list[str]] = {}
    for path in paths:
        if found := _DATA.search(path):
            by_format.setdefault(found[1].lower(), []).append(path)
    most = max(by_format, key=lambda name: (len(by_format[name]), -_DATA.pattern.index(name)), default="")
    return by_format.get(most, [])


def _data_files(paths: Sequence[str]) -> list[str]:
    return [path for path in paths if _DATA.search(path) and not _is_about_the_data(path)]


def _is_about_the_data(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return "/." in "/" + path or name in _NOT_DATA or name.partition(".")[0] in _NOT_DATA_STEMS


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


def _no_data(repo: str, paths: Sequence[str], *, declared: bool) -> HubError:
    if declared:
        return HubError(
            f"The card of {repo} names data files that are not in its repo, and only the repo's own files are read. "
            "Choose another config, or download the files and give those."
        )
    if any(path.endswith(".py") for path in paths):
        return HubError(
            f"{repo} is built by a script, and scripts are never run. Try its copy as {repo}@refs/convert/parquet."
        )
    return HubError(f"{repo} has no Parquet, JSON, CSV or text files. Choose a dataset of text.")


def _word(value: Any) -> str:
    """YAML's aliases can make a small card hold a vast list, which must not be spelt out."""
    return "" if value is None or isinstance(value, list | dict) else str(value)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
