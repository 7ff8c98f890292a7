"""A tokenizer's chat template, with the tokens that it may write and those at which its model stops."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from tokenizer_lib.corpus.formats.chat_messages import ChatMessage, Conversation
from tokenizer_lib.corpus.options import USUAL_SEPARATORS
from tokenizer_lib.errors import Setting, TokenizerError
from tokenizer_lib.recipe.chat_markers import CHATML_END, CHATML_TEMPLATE
from tokenizer_lib.tokenizer.chat.forms import Form
from tokenizer_lib.tokenizer.model_class import quiet_transformers
from tokenizer_lib.tokenizer.transformers_config import STOP_TOKENS, chat_templates, named_tokens, token_text

if TYPE_CHECKING:
    from tokenizer_lib.tokenizer.tokenizer import Tokenizer

Messages = Sequence[Mapping[str, Any]]

_LONGEST_REASON = 200
_ENDS_OF_TEXT = ("<|endoftext|>", "<|end_of_text|>")


class RejectedError(TokenizerError):
    """A template will not write a conversation, such as one whose roles do not take turns."""

    reason = ""


class EndlessTemplateError(TokenizerError):
    """It loops or writes without end, so trying it on more conversations would only take longer."""


@dataclass(frozen=True)
class ChatTemplate:
    owner: str
    """What messages call it: the name of its tokenizer, or "ChatML"."""
    texts: Mapping[str, str]
    """By name. Most tokenizers have only "default", and some also have "tool_use"."""
    tokens: Mapping[str, str]
    """What it can ask for, such as ``eos_token``."""
    stop_tokens: tuple[str, ...] = ()
    """Those of its model's ``generation_config.json``, or else EOS."""
    now: datetime = field(default_factory=datetime.now, compare=False)
    """For a template that writes the date. It stands still, so that a run past midnight stays the same throughout."""

    @staticmethod
    def of(tokenizer: "Tokenizer") -> "ChatTemplate | None":
        texts = chat_templates(tokenizer.config)
        return ChatTemplate(tokenizer.name, texts, _tokens_of(tokenizer), _stop_tokens(tokenizer)) if texts else None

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
        stop_tokens = (*self.stop_tokens, *_stop_tokens(tokenizer))
        return replace(self, tokens={**self.tokens, **_tokens_of(tokenizer)}, stop_tokens=stop_tokens)

    def text_for(self, tools: object) -> str:
        name = "tool_use" if tools is not None and "tool_use" in self.texts else "default"
        if name not in self.texts:
            raise self._rejected(f"it has templates named {', '.join(self.texts)}, and none is the default")
        return self.texts[name]

    def form(self, tools: object) -> Form:
        return self._forms[self.text_for(tools)]

    def run(
        self,
        messages: list[ChatMessage],
        tools: list[Any] | None = None,
        options: Mapping[str, Any] | None = None,
        *,
        add_generation_prompt: bool = False,
        text: str | None = None,
    ) -> str:
        """Write messages that are plain JSON and in the template's form, within the limits of the sandbox."""
        # Jinja loads only for those who chat.
        from tokenizer_lib.tokenizer.chat import sandbox

        text = text or self.text_for(tools)
        variables = {"documents": None, "tools": None, **self.tokens, **(options or {}), "messages": messages}
        variables |= {"add_generation_prompt": add_generation_prompt, "strftime_now": self.now.strftime}
        try:
            return sandbox.run(text, variables if tools is None else variables | {"tools": tools})
        except sandbox.RunawayError as runaway:
            problem = f"The chat template of {self.owner} {runaway}."
            raise EndlessTemplateError(f"{problem} Correct it, or use another tokenizer.") from None
        except MemoryError:
            raise
        except Exception as error:  # a template can fail in any way that Python can
            raise self._rejected(error) from error

    def as_transformers_does(
        self, messages: Messages, tools: Sequence[Any] | None, add_generation_prompt: bool, options: Mapping[str, Any]
    ) -> str:
        """The text of ``apply_chat_template``, which also takes functions as tools and can continue a message.

        A conversation that was read brings its tools and options, and is first put in the template's form.
        """
        quiet_transformers()
        from transformers.utils.chat_template_utils import render_jinja_template

        if isinstance(messages, Conversation):
            tools, options = messages.tools if tools is None else tools, {**messages.options, **options}
            given = self.form(tools).laid_out(self.form(tools).fitted(messages))
        else:
            given = [{key: value for key, value in message.items() if value is not None} for message in messages]
        variables = {"tools": tools, **self.tokens, **options, "add_generation_prompt": add_generation_prompt}
        text = self.text_for(tools)
        try:
            (prompt,), _ = render_jinja_template([given], chat_template=text, **variables)
        except MemoryError:
            raise
        except Exception as error:
            raise self._rejected(error) from error
        return str(prompt)

    @cached_property
    def _forms(self) -> dict[str, Form]:
        return {text: Form(partial(self._trial, text)) for text in self.texts.values()}

    def _trial(self, text: str, messages: list[ChatMessage], tools: list[Any] | None) -> str:
        try:
            return self.run(messages, tools, text=text)
        except RejectedError:
            return ""

    def _rejected(self, cause: object) -> RejectedError:
        reason = str(cause)[:_LONGEST_REASON].rstrip(". ") or type(cause).__name__
        error = RejectedError(f"The chat template of {self.owner} rejects this conversation: {reason}.")
        error.reason = reason
        return error


CHATML_CHAT = ChatTemplate("ChatML", {"default": CHATML_TEMPLATE}, {}, (CHATML_END,))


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


def note_stop_tokens(tokenizer: "Tokenizer", ids: Iterable[int]) -> None:
    """They are kept as texts in its config, so that they outlast saving, and a vocabulary with other ids."""
    tokens = list(dict.fromkeys(filter(None, (tokenizer.library.id_to_token(one) for one in ids if 0 <= one < 2**32))))
    if tokens == [tokenizer.roles.eos]:
        tokenizer.config.pop(STOP_TOKENS, None)
    elif tokens:
        tokenizer.config[STOP_TOKENS] = tokens


def _tokens_of(tokenizer: "Tokenizer") -> dict[str, str]:
    named = {name: token_text(token) for name, token in named_tokens(tokenizer.config).items()}
    return named | {f"{role}_token": token for role, token in tokenizer.roles.assigned().items()}


def _stop_tokens(tokenizer: "Tokenizer") -> tuple[str, ...]:
    """A trimmed or retrained vocabulary may have lost some of those that its source listed."""
    listed = tokenizer.config.get(STOP_TOKENS)
    tokens = map(str, listed) if isinstance(listed, list) else ()
    kept = [token for token in tokens if tokenizer.token_to_id(token) is not None]
    return tuple(kept or filter(None, [tokenizer.roles.eos]))
