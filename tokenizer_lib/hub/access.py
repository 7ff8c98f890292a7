"""Whose token a request carries, and what each refusal means."""

from collections.abc import Iterator
from contextlib import contextmanager

from tokenizer_lib import settings
from tokenizer_lib.errors import HubError, Message, Setting

SIGN_IN = Message("sign in (", Setting("token", ...), ").")


class HubUnreachableError(HubError):
    """No answer came, so a local copy is worth a try."""


class NoRepoError(HubError):
    """The name may not have been meant for the Hub at all."""


def token_to_send(token: str | None) -> str | bool | None:
    """The client reads None as "the host's login", which a stranger must never borrow."""
    given = (token or "").strip()
    if not given.isascii() or not given.isprintable():
        raise HubError("That is not a Hub token. Copy it again from huggingface.co/settings/tokens.")
    return given or (False if settings.current().hosted else None)


@contextmanager
def explained(repo: str) -> Iterator[None]:
    """Turn the client's errors about ``repo`` into messages that name the cause and the fix."""
    import httpx2
    from huggingface_hub import errors

    try:
        yield
    except errors.GatedRepoError as error:
        raise HubError(f"{repo} is gated. Accept its terms on its Hub page, then ", SIGN_IN) from error
    except errors.RepositoryNotFoundError as error:
        raise NoRepoError(f"The Hub has no repo {repo}. Check the spelling, or if it is private, ", SIGN_IN) from error
    except errors.RevisionNotFoundError as error:
        raise HubError(f"{repo}: the repo has no such revision. Give one of its branches, tags or commits.") from error
    except errors.HfHubHTTPError as error:
        raise _refusal(repo, error.response.status_code) from error
    except (
        httpx2.TransportError,
        errors.OfflineModeIsEnabled,
        errors.LocalEntryNotFoundError,
        errors.FileMetadataError,
    ) as error:
        raise HubUnreachableError(
            f"Cannot reach the Hub for {repo}. Check the network connection, or work with local files."
        ) from error


@contextmanager
def transfer_explained(repo: str) -> Iterator[None]:
    """Around the moving of a file's content. The Xet store fails with a bare RuntimeError."""
    broke_off = f"The transfer of a file of {repo} broke off. Try again; if it fails again, set HF_HUB_DISABLE_XET=1."
    try:
        yield
    except RuntimeError as error:
        raise HubUnreachableError(broke_off) from error
    except OSError as error:
        if error.errno is not None:  # the disk's, not the client's own about a file that came short
            raise
        raise HubUnreachableError(broke_off) from error


def _refusal(repo: str, status: int) -> HubError:
    if status == 429:
        return HubUnreachableError(f"The Hub's rate limit stopped the request for {repo}. Try again in five minutes.")
    if status >= 500:
        return HubUnreachableError(f"The Hub has a fault (HTTP {status}) and cannot serve {repo}. Try again later.")
    return NoRepoError(f"The Hub refused the request for {repo} (HTTP {status}). Check the name, or ", SIGN_IN)
