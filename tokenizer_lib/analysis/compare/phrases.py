"""What a verdict adds about a tokenizer whose tokens span words."""

from tokenizer_lib.wording import percent

_NO_PROOF = "Fewer tokens alone do not prove a better model."
PHRASES_WON = f"The saving comes from phrases. {_NO_PROOF}"
"""For a sweep, where the other kinds learnt from the same text."""


def has_phrases(name: str) -> str:
    """For a comparison, where the rivals differ in much else."""
    return f"{name} has phrases as tokens, and part of its saving comes from them. {_NO_PROOF}"


def phrases_measured(tokens: int, without_phrases: int, rival: int | None) -> str:
    """Each number is tokens on the same text. ``without_phrases`` is for plain BPE of the same size and corpus."""
    if tokens >= without_phrases:
        return "Phrases save nothing here: plain BPE of this size needs no more tokens."
    if rival is None or tokens >= rival:
        saving = "Its saving over plain BPE comes from phrases"
    else:
        saving = f"{'The' if without_phrases >= rival else 'Part of the'} saving comes from phrases"
    return f"{saving}: plain BPE of this size needs {percent(without_phrases / tokens - 1)} more tokens. {_NO_PROOF}"
