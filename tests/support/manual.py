"""Run the code in the manual as a reader would."""

import re
import shlex

from tests.support.needs import ROOT, needs_torch


def blocks(text, *languages):
    return re.findall(rf"^```({'|'.join(languages)})\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def command_lines(code):
    lines = (shlex.split(line, comments=True) for line in code.replace("\\\n", " ").splitlines())
    return [words for words in lines if words]


def section(page, title):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    (found,) = [part for part in text.split("\n## ") if part.startswith(f"{title}\n")]
    return found


def follow(text, cli):
    """Returns the outcome of each command, and the names that the Python blocks define."""
    outcomes, names = [], {}
    for language, code in blocks(text, "python", "bash"):
        if re.search(r'torch|AutoModel|"pt"|--model', code):
            needs_torch()
        if language == "python":
            exec(compile(code, "the manual", "exec"), names)
            continue
        for program, *arguments in command_lines(code):
            assert program == "tokenizer-workbench"
            outcomes.append(cli(*arguments))
            assert outcomes[-1].code == 0, f"{arguments}: {outcomes[-1].err}"
    return outcomes, names
