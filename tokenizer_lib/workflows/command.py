"""The command line that repeats a result."""

import re
import shlex

PROGRAM = "tokenizer-workbench"


def command_line(*words: object) -> str:
    """``command_line("train", "my notes.txt")`` is ``tokenizer-workbench train 'my notes.txt'``."""
    return " ".join([PROGRAM, *(_quoted(str(word)) for word in words)])


def folder_name(name: str) -> str:
    """A name that is safe as a folder and as a word of a command: "My notes (v2)" is "My-notes-v2"."""
    return re.sub(r"[^\w.]+", "-", name)[:60].strip("-.") or "tokenizer"


def _quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    # A control character cannot be copied from a screen, so spell its bytes as Bash and zsh read them.
    spelt = (
        character
        if character.isprintable() and character not in "\\'!"
        else "".join(f"\\x{byte:02x}" for byte in character.encode("utf-8", "surrogateescape"))
        for character in word
    )
    return f"$'{''.join(spelt)}'"
