"""A chat template is a stranger's code, so it runs only in the Jinja sandbox of ``transformers``."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from tokenizer_lib.corpus.options import USUAL_SEPARATORS
from tokenizer_lib.errors import Setting, TokenizerError
from tokenizer_lib.recipe.chat_markers import CHATML_TEMPLATE
from tokenizer_lib.tokenizer.model_class import quiet_transformers
from tokenizer_lib.tokenizer.transformers_config import chat_templates, named_tokens, token_text

if TYPE_CHECKING:
    from tokenizer_lib.tokenizer.tokenizer import Tokenizer

Messages = Sequence[Mapping[str, Any]]

PLAIN_CONVERSATION = ({"role": "user", "content": "What do zebras do?"}, {"role": "assistant", "content": "They graze"})
"""Any template should be able to write this."""

_LONGEST_REASON = 200
_ENDS_OF_TEXT = ("<|endoftext|>", "<|end_of_text|>")


class RejectedError(TokenizerError):
    """A template will not write a conversation, such as one whose roles do not take turns."""

    reason = ""


@dataclass(frozen=True)
class ChatTemplate:
    owner: str
    """What messages call it: the name of its tokenizer, or "ChatML"."""
    texts: Mapping[str, str]
    """By name. Most tokenizers have only "default", and some also have "tool_use"."""
    tokens: Mapping[str, str]
    """What it can ask for, such as ``eos_token``."""

    @staticmethod
    def of(tokenizer: "Tokenizer") -> "ChatTemplate | None":
        texts = chat_templates(tokenizer.config)
        return ChatTemplate(tokenizer.name, texts, _tokens_of(tokenizer)) if texts else None

    @staticmethod
    def required(tokenizer: "Tokenizer") -> "ChatTemplate":
        if template := ChatTemplate.of(tokenizer):
            return template
        raise TokenizerError(
            f"{tokenizer.name} has no chat template. Use the tokenizer of a chat model, or train one (",
            Setting("preset", "chat"),
            ").",
        )

    def lent_to(self, tokenizer: "Tokenizer") -> "ChatTemplate":
        """With the borrower's own BOS and EOS, where it has them."""
        return replace(self, tokens={**self.tokens, **_tokens_of(tokenizer)})

    def text_for(self, tools: object) -> str:
        name = "tool_use" if tools is not None and "tool_use" in self.texts else "default"
        if name not in self.texts:
            raise self._rejected(f"it has templates named {', '.join(self.texts)}, and none is the default")
        return self.texts[name]

    def render(
        self, messages: Messages, tools: Sequence[Any] | None = None, *, add_generation_prompt: bool = False
    ) -> str:
        """The text of ``apply_chat_template``."""
        quiet_transformers()
        from transformers.utils.chat_template_utils import render_jinja_template

        template = self.text_for(tools)
        filled = [{key: value for key, value in message.items() if value is not None} for message in messages]
        try:
            (prompt,), _ = render_jinja_template(
                [filled], tools, chat_template=template, add_generation_prompt=add_generation_prompt, **self.tokens
            )
        except MemoryError:
            raise
        except Exception as error:  # a template can fail in any way that Python can
            raise self._rejected(str(error)[:_LONGEST_REASON].rstrip(". ") or type(error).__name__) from error
        return str(prompt)

    def _rejected(self, reason: str) -> RejectedError:
        error = RejectedError(f"The chat template of {self.owner} rejects this conversation: {reason}.")
        error.reason = reason
        return error


CHATML_CHAT = ChatTemplate("ChatML", {"default": CHATML_TEMPLATE}, {})


def check_messages(messages: object) -> None:
    is_list = isinstance(messages, Sequence) and len(messages) > 0
    if not is_list or not all(isinstance(one, Mapping) and "role" in one for one in messages):  # type: ignore[attr-defined]
        raise TokenizerError(
            f"Expected one conversation, but got {repr(messages)[:60]}. "
            'Give a list such as [{"role": "user", "content": "Hi"}].'
        )


def document_end(tokenizer: "Tokenizer") -> str | None:
    """A chat model's EOS only ends a turn. Its documents end with the token that it was pretrained with."""
    eos = tokenizer.roles.eos
    if eos in USUAL_SEPARATORS or not chat_templates(tokenizer.config):
        return None
    return next((token for token in _ENDS_OF_TEXT if token in tokenizer.special_tokens), None)


def _tokens_of(tokenizer: "Tokenizer") -> dict[str, str]:
    named = {name: token_text(token) for name, token in named_tokens(tokenizer.config).items()}
    return named | {f"{role}_token": token for role, token in tokenizer.roles.assigned().items()}
