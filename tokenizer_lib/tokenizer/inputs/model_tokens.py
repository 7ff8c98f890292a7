"""What a model needs to know of its tokenizer: ``pad_token_id`` and its like, under the names of ``transformers``."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NoReturn

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.recipe import Roles
from tokenizer_lib.recipe.roles import USUAL_NAMES
from tokenizer_lib.wording import listed


class _ReadOnly:
    def __set_name__(self, owner: type, name: str) -> None:
        self.role = name.partition("_")[0]

    def __set__(self, tokenizer: "ModelTokens", value: object) -> NoReturn:
        raise TokenizerError(f"A tokenizer never changes. Make a copy with tokenizer.with_roles({self.role}=TOKEN).")


class _Token(_ReadOnly):
    def __get__(self, tokenizer: "ModelTokens | None", owner: type) -> str | None:
        return None if tokenizer is None else getattr(tokenizer.roles, self.role)


class _TokenId(_ReadOnly):
    def __get__(self, tokenizer: "ModelTokens | None", owner: type) -> int | None:
        return None if tokenizer is None else tokenizer.role_id(self.role)


class ModelTokens(ABC):
    """Each token and id is None if no token has that job."""

    name: str
    roles: Roles
    config: dict[str, Any]

    pad_token, pad_token_id = _Token(), _TokenId()
    bos_token, bos_token_id = _Token(), _TokenId()
    eos_token, eos_token_id = _Token(), _TokenId()
    unk_token, unk_token_id = _Token(), _TokenId()
    mask_token, mask_token_id = _Token(), _TokenId()
    cls_token, cls_token_id = _Token(), _TokenId()
    sep_token, sep_token_id = _Token(), _TokenId()

    @property
    @abstractmethod
    def special_tokens(self) -> dict[str, int]: ...

    @property
    @abstractmethod
    def model_input_names(self) -> list[str]: ...

    @abstractmethod
    def token_to_id(self, piece: str) -> int | None: ...

    def role_id(self, role: str) -> int | None:
        token = getattr(self.roles, role)
        return None if token is None else self.token_to_id(token)

    def require_id(self, role: str, purpose: str) -> int:
        """``require_id("pad", "Padding")`` is the pad id, or an error that says how to get one."""
        if (token_id := self.role_id(role)) is not None:
            return token_id
        stand_in = self.roles.eos or self.roles.sep or next(iter(self.special_tokens), None)
        borrow = f"Use tokenizer.with_roles({role}={stand_in!r}), or train" if stand_in else "Train"
        raise TokenizerError(
            f"{purpose} needs the {role} token, and {self.name} has none. "
            f"{borrow} it with {USUAL_NAMES[role][0]} among its special tokens."
        )

    def _changed_roles(self, changes: Mapping[str, str | None]) -> Roles:
        for role, token in changes.items():
            if role not in USUAL_NAMES:
                raise TokenizerError(f"There is no role {role}. The roles are {listed(USUAL_NAMES)}.")
            if token is not None and token not in self.special_tokens:
                known = listed(list(self.special_tokens)[:8], "or")
                fix = f"Give one such as {known}" if known else "It has none, so train it again with some"
                raise TokenizerError(f"{token!r} is not a special token of {self.name}. {fix}.")
        return replace(self.roles, **changes)
