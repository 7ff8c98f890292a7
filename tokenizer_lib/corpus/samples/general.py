"""Text on many subjects, to show what a change made for one corpus costs on others. A model wrote it.

It is only ever scored. Nothing learns from it, or its scores would flatter.
"""

from pathlib import Path


def general_text() -> list[str]:
    """English sentences: news, sport, history, science, travel, advice, letters and stories."""
    return Path(__file__).with_name("general.txt").read_text(encoding="utf-8").splitlines()
