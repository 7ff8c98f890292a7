"""Hub ids: as people type or paste them, and those worth offering first."""

import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from tokenizer_lib import settings
from tokenizer_lib.errors import HubError

_NAME = r"[A-Za-z0-9_](?:[A-Za-z0-9_.-]{0,94}[A-Za-z0-9_])?"
_REPO = re.compile(rf"(?:{_NAME}/)?{_NAME}")
_REVISION = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_./+-]{0,199}")
_PAGE = re.compile(
    r"/([^/]+(?:/[^/]+)??)"
    r"(?:/(?:tree|blob|resolve|raw|commits?)/((?:refs/pr/)?[^/]+)(?:/.*)?|/(?:discussions|settings)(?:/.*)?)?/?"
)
_HOSTS = ("huggingface.co", "www.huggingface.co", "hf.co")
DEFAULT_RIVAL = "openai-community/gpt2"

# Ungated, widely used, and of every kind.
SHORTLIST = {
    DEFAULT_RIVAL: "GPT-2",
    "google-bert/bert-base-uncased": "BERT",
    "FacebookAI/roberta-base": "RoBERTa",
    "FacebookAI/xlm-roberta-base": "XLM-R",
    "google-t5/t5-small": "T5",
    "google-bert/bert-base-multilingual-cased": "Multilingual BERT",
    "answerdotai/ModernBERT-base": "ModernBERT",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "SmolLM2",
    "Qwen/Qwen3-0.6B": "Qwen3",
}


class HubId(NamedTuple):
    repo: str
    revision: str | None = None

    def __str__(self) -> str:
        return f"{self.repo}@{self.revision}" if self.revision else self.repo


def parse_hub_id(text: str, revision: str | None = None) -> HubId:
    """Takes ``owner/name``, ``owner/name@revision`` or the address of any page of the repo. Never a path."""
    typed = text.strip()
    if typed.startswith(tuple(host + "/" for host in _HOSTS)):
        typed = "https://" + typed
    repo, typed_revision = _from_url(typed) if "://" in typed else typed.partition("@")[::2]
    revision = revision or typed_revision
    if not _REPO.fullmatch(repo) or ".." in repo or "--" in repo or repo.endswith(".git"):
        raise HubError(f"{text[:200]!r} is not a Hub id. One looks like openai-community/gpt2.")
    if revision and (not _REVISION.fullmatch(revision) or ".." in revision):
        raise HubError(f"{revision[:200]!r} is not a revision. Give a branch, a tag or a commit.")
    return HubId(repo, revision or None)


def _from_url(url: str) -> tuple[str, str]:
    try:
        address = urlsplit(url)
    except ValueError:
        return "", ""
    if address.netloc.lower() not in (*_HOSTS, urlsplit(settings.current().hub_endpoint).netloc):
        raise HubError(f"{url[:200]} is not on the Hugging Face Hub. Download the tokenizer and give its file.")
    if address.path.startswith(("/datasets/", "/spaces/")):
        raise HubError(f"{url[:200]} is a dataset or a Space, not a model. Give the repo of a model or a tokenizer.")
    page = _PAGE.fullmatch(address.path)
    return (page[1], unquote(page[2] or "")) if page else ("", "")
