"""Conversations to labelled token files, against a loop over ``apply_chat_template`` that asks for its mask."""

import json
import random
import tempfile
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

import tokenizer_lib as tl
from benchmarks.harness import Report, best_seconds, corpus_file

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONVERSATIONS = 50_000
TOOL = {"name": "look_up", "description": "Find a page", "parameters": {"properties": {"query": {"type": "string"}}}}


def write_conversations(path: Path) -> None:
    """One to three rounds of the corpus's lines. Half have a system message, and a fifth call a tool."""
    lines = [line for line in corpus_file("pydoc.txt").read_text(encoding="utf-8").split("\n") if len(line) > 40]
    draw = random.Random(0)

    def message(role: str, most_lines: int) -> dict[str, Any]:
        first = draw.randrange(len(lines) - most_lines)
        return {"role": role, "content": "\n".join(lines[first : first + draw.randint(1, most_lines)]).strip()}

    with path.open("w", encoding="utf-8") as file:
        for _ in range(CONVERSATIONS):
            row: dict[str, Any] = {"messages": [message("system", 2)] if draw.random() < 0.5 else []}
            for _ in range(draw.randint(1, 3)):
                row["messages"] += [message("user", 3), message("assistant", 10)]
            if draw.random() < 0.2:
                call = {"name": "look_up", "arguments": {"query": draw.choice(lines).strip()}}
                calling = {"role": "assistant", "content": "", "tool_calls": [{"type": "function", "function": call}]}
                row["messages"][-1:-1] = [calling, message("tool", 5)]
                row["tools"] = [{"type": "function", "function": TOOL}]
            file.write(json.dumps(row) + "\n")


def by_transformers(folder: Path, conversations: Path, out: Path) -> None:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder)
    ids, labels = [], []
    with conversations.open(encoding="utf-8") as file:
        for row in map(json.loads, file):
            found = tokenizer.apply_chat_template(row["messages"], row.get("tools"), return_assistant_tokens_mask=True)
            ids.append(found["input_ids"])
            labels.append(
                [one if learnt else -100 for one, learnt in zip(ids[-1], found["assistant_masks"], strict=True)]
            )
    parquet.write_table(pa.table({"input_ids": ids, "labels": labels}), out)


def main() -> None:
    report = Report("Labels for conversations")
    with tempfile.TemporaryDirectory() as scratch:
        folder, conversations = Path(scratch), Path(scratch, "chats.jsonl")
        write_conversations(conversations)
        # SmolLM2's own template has no {% generation %}, and writes no calls.
        tokenizer = tl.load(SMOLLM2)
        tokenizer.config["chat_template"] = tl.PRESETS["chat"].chat_template
        saved = tokenizer.save(folder / "tokenizer")

        def ours(**options: Any) -> None:
            chats = tl.read_conversations(conversations)
            tl.write_tokens(tl.load(saved), chats, folder / "ours", format="parquet", overwrite=True, **options)

        seconds, theirs = best_seconds(
            ours, lambda: by_transformers(saved, conversations, folder / "theirs.parquet"), rounds=2
        )
        times = f"{seconds:.1f} s against {theirs:.1f} s"
        report.at_least(f"Speed on {CONVERSATIONS:,} conversations, against transformers", theirs / seconds, 3, times)
        ours(validation=0)
        mine, expected = (parquet.read_table(folder / name) for name in ("ours/train.parquet", "theirs.parquet"))
        same = mine.cast(expected.schema).equals(expected)
        report.holds("The same ids and labels", same, "yes" if same else "no", "yes")
    report.finish()


if __name__ == "__main__":
    main()
