"""What a conversation costs under OpenAI's chat models, whose format is not published.

The figures are those of OpenAI's cookbook, "How to count tokens with tiktoken". It has no rule for a call, so a call
counts as its name and its arguments.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tokenizer_lib.corpus.formats.chat_messages import Conversation
from tokenizer_lib.tokenizer import Tokenizer

PER_MESSAGE, FOR_THE_REPLY = 3, 3

_PER_NAME = 1
_PER_TOOL = {100_276: 10, 200_018: 7}
"""By the id of <|endofprompt|>, which tells cl100k_base from o200k_base."""
_FOR_PARAMETERS, _PER_PARAMETER, _PER_CHOICE, _AFTER_TOOLS = 3, 3, 3, 12


class Cost(NamedTuple):
    """The tokens of these texts, each encoded alone, and ``fixed`` more."""

    texts: list[str]
    fixed: int


def is_harmony(tokenizer: Tokenizer) -> bool:
    """The encoding of gpt-oss, which does have a published template."""
    return {"<|channel|>", "<|message|>"} <= tokenizer.special_tokens.keys()


def follows_the_rule(tokenizer: Tokenizer) -> bool:
    return tokenizer.special_tokens.get("<|endofprompt|>") in _PER_TOOL and not is_harmony(tokenizer)


def cost_of_format(conversation: Conversation) -> Cost:
    names = [str(message["name"]) for message in conversation if "name" in message]
    called = [str(call["function"].get("name", "")) for one in conversation for call in one.get("tool_calls", ())]
    fixed = PER_MESSAGE * len(conversation) + _PER_NAME * len(names) + FOR_THE_REPLY
    return Cost([*(message["role"] for message in conversation), *names, *called], fixed)


def cost_of_tools(tools: list[Any], tokenizer: Tokenizer) -> Cost:
    texts, fixed = [], _AFTER_TOOLS
    for tool in tools:
        function = _table(_table(tool).get("function"))
        texts.append(f"{function.get('name', '')}:{_description(function)}")
        fixed += _PER_TOOL[tokenizer.special_tokens["<|endofprompt|>"]]
        parameters = list(_parameters(function.get("parameters")))
        fixed += _FOR_PARAMETERS if parameters else 0
        for name, schema in parameters:
            choices = list(map(str, schema["enum"])) if isinstance(schema.get("enum"), list) else []
            texts += [f"{name}:{schema.get('type', '')}:{_description(schema)}", *choices]
            fixed += _PER_PARAMETER + _PER_CHOICE * max(len(choices) - 1, 0)
    return Cost(texts, fixed)


def _parameters(schema: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """The cookbook shows only the top level. Nested ones are counted by the same rule, so that none is free."""
    schema = _table(schema)
    # Some data sets list the parameters with no schema around them.
    is_bare = "properties" not in schema and all(isinstance(inner, dict) for inner in schema.values())
    for name, inner in (schema if is_bare else _table(schema.get("properties"))).items():
        yield name, _table(inner)
        yield from _parameters(inner)
    if "items" in schema and not is_bare:
        yield from _parameters(schema["items"])


def _description(described: dict[str, Any]) -> str:
    return str(described.get("description") or "").removesuffix(".")


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
