"""What tokenizers are called when they stand side by side."""

from collections.abc import Sequence


def distinct_names(names: Sequence[str], longer: Sequence[str] | None = None) -> list[str]:
    """Where several share a name, each takes its ``longer`` one. A name that still comes again gets a number.

    ``distinct_names(["a", "b", "b", "b"], ["x/a", "x/b", "y/b", "y/b"])`` is ``["a", "x/b", "y/b", "y/b (2)"]``.
    """
    chosen: list[str] = []
    for name, other in zip(names, longer or names, strict=True):
        stem = name if names.count(name) == 1 else other
        numbered = (stem, *(f"{stem} ({number})" for number in range(2, len(names) + 2)))
        chosen.append(next(one for one in numbered if one not in chosen))
    return chosen
