"""The page's own styles and scripts."""

from importlib.resources import files


def asset(name: str) -> str:
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")
