"""Put files into a repo in one commit. A token is only ever passed on to the client: never kept, never in a message."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from tokenizer_lib import settings
from tokenizer_lib.errors import HubError, Message, Setting
from tokenizer_lib.hub.access import explained, token_to_send, transfer_explained
from tokenizer_lib.hub.names import parse_hub_id
from tokenizer_lib.wording import listed

if TYPE_CHECKING:
    from huggingface_hub import HfApi

RepoType = Literal["model", "space"]

_ANSWER_SECONDS = 15
_NAMED_FILES = 6
_WRITE_HINT = Message("Sign in with a token that has write access (", Setting("token", ...), ").")


class ReplaceError(HubError):
    """The repo already has some of the files. The same call with ``overwrite=True`` replaces them."""

    def __init__(self, repo: str, files: tuple[str, ...]) -> None:
        named = list(files)
        if len(files) > _NAMED_FILES + 1:
            named[_NAMED_FILES:] = [f"{len(files) - _NAMED_FILES} more files"]
        self.repo, self.files, self.finding = repo, files, f"{repo} already has {listed(named)}."
        super().__init__(
            self.finding, " Choose another repo, or ask to replace them (", Setting("overwrite", True), ")."
        )

    def __reduce__(self) -> tuple[object, ...]:
        return ReplaceError, (self.repo, self.files)


@dataclass(frozen=True)
class Target:
    """A repo as it was just before a commit."""

    repo: str
    repo_type: RepoType
    private: bool
    files: frozenset[str] = frozenset()
    exists: bool = False
    commit: str | None = None

    @property
    def url(self) -> str:
        return f"{settings.current().hub_endpoint}/{'spaces/' if self.repo_type == 'space' else ''}{self.repo}"

    def check_replacing(self, names: Collection[str], *, overwrite: bool) -> None:
        if (replaced := self.files.intersection(names)) and not overwrite:
            raise ReplaceError(self.repo, tuple(sorted(replaced)))


class Change(NamedTuple):
    message: str
    written: Mapping[str, bytes]
    outdated: Collection[str] = ()
    """Files to delete, if the repo has them."""


def find_target(repo: str, *, private: bool, token: str | None, repo_type: RepoType = "model") -> Target:
    """Check the login and look at the repo. A name without an owner is the user's own. Nothing is changed."""
    from huggingface_hub import errors

    hub_id = parse_hub_id(repo)
    if hub_id.revision not in (None, "main"):
        raise HubError(f"A push goes to the main branch. Give {hub_id.repo} without @{hub_id.revision}.")
    client = _client(token)
    with _explained_write(hub_id.repo):
        account = client.whoami()
        if account.get("auth", {}).get("accessToken", {}).get("role") == "read":
            raise HubError("The Hub token can only read. ", _WRITE_HINT)
        name = hub_id.repo if "/" in hub_id.repo else f"{account['name']}/{hub_id.repo}"
        try:
            found = client.repo_info(name, repo_type=repo_type, timeout=_ANSWER_SECONDS)
        except errors.RepositoryNotFoundError:
            return Target(name, repo_type, private)
        # The list in repo_info is cut short in a large repo.
        files = frozenset(client.list_repo_files(name, repo_type=repo_type, revision=found.sha))
    if private and not found.private:
        raise HubError(
            f"{name} is public, and this push is private. Choose another repo, or push in public (",
            Setting("private", False),
            ").",
        )
    return Target(name, repo_type, bool(found.private), files, exists=True, commit=found.sha)


def commit(target: Target, change: Change, *, token: str | None, overwrite: bool) -> str:
    """Return the new commit's id. If the repo has changed since ``target`` was found, the Hub refuses."""
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    target.check_replacing([*change.written, *change.outdated], overwrite=overwrite)
    deleted = sorted(target.files.intersection(change.outdated) - change.written.keys())
    operations: list[CommitOperationAdd | CommitOperationDelete] = [
        *(CommitOperationAdd(name, content) for name, content in change.written.items()),
        *map(CommitOperationDelete, deleted),
    ]
    client = _client(token)
    with transfer_explained(target.repo), _explained_write(target.repo), disable_progress_bars():
        if not target.exists:
            _create(client, target, change.written.get("README.md"))
        made = client.create_commit(
            target.repo,
            operations,
            commit_message=change.message,
            repo_type=target.repo_type,
            parent_commit=target.commit,
        )
    return made.oid


def _create(client: "HfApi", target: Target, card: bytes | None) -> None:
    """The card is checked first, so that a refusal of it leaves no empty repo behind."""
    from huggingface_hub import errors, get_session
    from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

    if card is not None:
        asked = {"content": card.decode(), "repoType": target.repo_type}
        address, headers = f"{client.endpoint}/api/validate-yaml", build_hf_headers(token=client.token)
        hf_raise_for_status(get_session().post(address, json=asked, headers=headers, timeout=_ANSWER_SECONDS))
    sdk = "gradio" if target.repo_type == "space" else None
    try:
        client.create_repo(target.repo, private=target.private, repo_type=target.repo_type, space_sdk=sdk)
    except errors.HfHubHTTPError as error:
        if error.response.status_code != 409:
            raise
        raise HubError(
            f"{target.repo} exists, but this token cannot see it. Choose a new name, or a token with access to it (",
            Setting("token", ...),
            ").",
        ) from error


def _client(token: str | None) -> "HfApi":
    from huggingface_hub import HfApi, get_token

    sent = token_to_send(token)
    sent = get_token() if sent is None else sent
    if not sent:
        raise HubError("Pushing needs a Hub account. ", _WRITE_HINT)
    return HfApi(endpoint=settings.current().hub_endpoint, token=sent)


@contextmanager
def _explained_write(repo: str) -> Iterator[None]:
    from huggingface_hub import errors

    changed = f"{repo} changed during the push, so nothing was written. Look at it, and push again."
    refusals = {
        400: f"The Hub does not accept {repo} or one of its files. Check the name and the card.",
        401: Message("The Hub does not accept the token. ", _WRITE_HINT),
        402: f"The Hub needs a paid plan or more storage for {repo}. Check the account's plan.",
        403: Message(f"This account or token may not write to {repo}. Choose a repo of your own. ", _WRITE_HINT),
        409: changed,
        412: changed,
    }
    with explained(repo):
        try:
            yield
        except (errors.HfHubHTTPError, ValueError) as error:
            # The client turns the Hub's refusal of a card into a ValueError.
            refusal = error if isinstance(error, errors.HfHubHTTPError) else error.__cause__
            if not isinstance(refusal, errors.HfHubHTTPError) or refusal.response.status_code not in refusals:
                raise
            status = refusal.response.status_code
            said = refusal.server_message if status in (400, 402, 403) else None
            raise HubError(refusals[status], f" The Hub says: {said[:300]}" if said else "") from error
