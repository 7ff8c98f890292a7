"""Seeded conversations, made of the lines of the Python manual."""

import functools
import json
import random

import tokenizer_lib as tl
from tests.support.needs import SHARED_DATA, SMOLLM2, missing, pretrained
from tests.support.real_tokenizers import real
from tests.support.training import manual

WEATHER = {
    "type": "function",
    "function": {
        "name": "weather",
        "description": "Tomorrow’s weather",
        "parameters": {"type": "object", "properties": {"days": {"type": "integer", "maximum": 7, "default": 1.5}}},
    },
}
ODD_TEXTS = ("user", " padded \n", 'say "hi" \\o/', "नमस्ते 🦩", "a\n\nb", "<think>\nhm\n</think>\n\nso")


def chat(*texts):
    """The user and the assistant take turns."""
    return [{"role": ("user", "assistant")[turn % 2], "content": text} for turn, text in enumerate(texts)]


def seeded_records(count, seed=0):
    """OpenAI's records. A third have tools and call them."""
    draw = random.Random(seed)

    def text():
        return draw.choice(ODD_TEXTS) if draw.random() < 0.2 else " ".join(draw.sample(manual(), draw.randint(1, 4)))

    records = []
    for _ in range(count):
        messages = chat(*(text() for _ in range(draw.randint(1, 6))))
        record = {"messages": [{"role": "system", "content": text()}, *messages] if draw.random() < 0.5 else messages}
        if draw.random() < 1 / 3:
            arguments = draw.choice([{"days": 2}, '{"days":3}'])
            call = {"type": "function", "function": {"name": "weather", "arguments": arguments}}
            record["messages"] += [
                {"role": "assistant", "content": "", "tool_calls": [call]},
                {"role": "tool", "content": text()},
                {"role": "assistant", "content": text(), "reasoning_content": text()},
            ]
            record["tools"] = [WEATHER]
        records.append(record)
    return records


def chat_case(name):
    path = SHARED_DATA.parent / "cases" / "chats" / name
    if not path.exists():
        missing(f"needs ../shared/cases/chats/{name}")
    return path


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), encoding="utf-8")
    return path


@functools.cache
def chat_tokenizer(name):
    if name == "preset":
        return tl.train(manual(), preset="chat", vocab_size=700).replace(name="preset")
    return pretrained(SMOLLM2) if name == "smollm2" else real(name)


def with_template(template, **fields):
    """The preset's vocabulary under any template, as a stranger's repo could have it."""
    base = chat_tokenizer("preset")
    made = tl.Tokenizer(base.library, name="odd", roles=base.roles, config={"chat_template": template})
    return made.with_roles(**fields) if fields else made


TAKES_TURNS = (
    "{% for m in messages %}{% if (m.role == 'user') != (loop.index0 % 2 == 0) %}"
    "{{ raise_exception('Roles must alternate') }}{% endif %}<|im_start|>{{ m.content | trim }}<|im_end|>{% endfor %}"
)
