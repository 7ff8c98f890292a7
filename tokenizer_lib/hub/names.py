"""Hub ids: as people type or paste them, and those worth offering first."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from tokenizer_lib import settings
from tokenizer_lib.errors import HubError
from tokenizer_lib.hub.access import NoRepoError
from tokenizer_lib.hub.tokenizer_files import is_gguf

_NAME = r"[A-Za-z0-9_](?:[A-Za-z0-9_.-]{0,94}[A-Za-z0-9_])?"
_REPO = re.compile(rf"(?:{_NAME}/)?{_NAME}")
_REVISION = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_./+-]{0,199}")
_FOLDER = re.compile(r"\w[\w .+=-]{0,99}(?:/\w[\w .+=-]{0,99}){0,9}")
_PAGE = re.compile(
    r"/([^/]+(?:/[^/]+)??)"
    r"(?:/(tree|blob|resolve|raw|commits?)/((?:refs/pr/)?[^/]+)(/.*)?|/(?:discussions|settings)(?:/.*)?)?/?"
)
_HOSTS = ("huggingface.co", "www.huggingface.co", "hf.co")


class Offered(NamedTuple):
    title: str
    gated: bool = False
    """It opens only for those who have accepted its terms on the Hub and signed in."""

    @property
    def label(self) -> str:
        return f"{self.title} (gated: sign in)" if self.gated else self.title


# On the Hub and not gated, so it opens for every visitor, also where OpenAI's host cannot be reached.
DEFAULT_RIVAL = "openai-community/gpt2"

# Today's first, and then widely used ones of every kind.
SHORTLIST = {
    "gpt-4o": Offered("GPT-4o and GPT-5"),
    "gpt-4": Offered("GPT-4"),
    "openai/gpt-oss-20b": Offered("gpt-oss"),
    "Qwen/Qwen3.5-35B-A3B": Offered("Qwen3.5"),
    "Qwen/Qwen3-0.6B": Offered("Qwen3"),
    "deepseek-ai/DeepSeek-V4-Flash": Offered("DeepSeek-V4"),
    "google/gemma-4-E2B-it": Offered("Gemma 4"),
    "meta-llama/Llama-3.2-1B-Instruct": Offered("Llama 3", gated=True),
    "mistralai/Mistral-Nemo-Instruct-2407": Offered("Mistral NeMo", gated=True),
    "HuggingFaceTB/SmolLM2-135M-Instruct": Offered("SmolLM2"),
    "answerdotai/ModernBERT-base": Offered("ModernBERT"),
    DEFAULT_RIVAL: Offered("GPT-2"),
    "google-bert/bert-base-uncased": Offered("BERT"),
    "FacebookAI/roberta-base": Offered("RoBERTa"),
    "FacebookAI/xlm-roberta-base": Offered("XLM-R"),
    "google-t5/t5-small": Offered("T5"),
    "google-bert/bert-base-multilingual-cased": Offered("Multilingual BERT"),
}


class HubId(NamedTuple):
    """A name of OpenAI's, such as ``gpt-4o``, also stands in ``repo``."""

    repo: str
    revision: str | None = None
    subfolder: str | None = None
    """Or the path of a GGUF file, which like a folder holds a whole tokenizer."""

    def __str__(self) -> str:
        """``parse_hub_id`` reads this back."""
        if self.subfolder:
            return f"hf.co/{self.repo}/tree/{quote(self.revision or 'main', safe='')}/{quote(self.subfolder)}"
        return f"{self.repo}@{self.revision}" if self.revision else self.repo

    @property
    def name(self) -> str:
        """What results call its tokenizer."""
        return self.repo.rpartition("/")[2]

    def path_of(self, file: str) -> str:
        return f"{self.subfolder}/{file}" if self.subfolder else file


def is_address(text: str) -> bool:
    return "://" in text or text.startswith(tuple(host + "/" for host in _HOSTS))


def parse_hub_id(text: str, revision: str | None = None, subfolder: str | None = None) -> HubId:
    """Takes ``owner/name``, ``owner/name@revision`` or the address of any page of the repo. Never a path."""
    typed = text.strip()
    if is_address(typed):
        repo, typed_revision, typed_folder = _from_url(typed if "://" in typed else "https://" + typed)
    else:
        (repo, _, typed_revision), typed_folder = typed.partition("@"), ""
    revision, subfolder = revision or typed_revision, str(subfolder or typed_folder).strip("/")
    if not _REPO.fullmatch(repo) or ".." in repo or "--" in repo or repo.endswith(".git"):
        raise NoRepoError(f"{text[:200]!r} is not a Hub id. One looks like openai-community/gpt2.")
    if revision and (not _REVISION.fullmatch(revision) or ".." in revision):
        raise HubError(f"{revision[:200]!r} is not a revision. Give a branch, a tag or a commit.")
    if subfolder and not _FOLDER.fullmatch(subfolder):
        raise HubError(f"{subfolder[:200]!r} is not a folder of a repo. One looks like tokenizer.")
    return HubId(repo, revision or None, subfolder or None)


def _from_url(url: str) -> tuple[str, str, str]:
    """The repo, the revision, and the folder that the page shows or that its file lies in."""
    try:
        address = urlsplit(url)
    except ValueError:
        return "", "", ""
    if address.netloc.lower() not in (*_HOSTS, urlsplit(settings.current().hub_endpoint).netloc):
        raise HubError(f"{url[:200]} is not on the Hugging Face Hub. Download the tokenizer and give its file.")
    if address.path.startswith(("/datasets/", "/spaces/")):
        raise HubError(f"{url[:200]} is a dataset or a Space, not a model. Give the repo of a model or a tokenizer.")
    page = _PAGE.fullmatch(address.path)
    if page is None:
        return "", "", ""
    repo, view, revision, path = (unquote(part or "") for part in page.groups())
    return repo, revision, path if view == "tree" or is_gguf(path) else path.rpartition("/")[0]
