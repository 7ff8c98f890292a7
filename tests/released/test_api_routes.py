"""The routes that programs call, on the real server."""

import httpx2
import pytest
from gradio_client import Client

from tests.support.server import PageServer

pytestmark = pytest.mark.slow

SPLIT_KEYS = {"name", "vocab_size", "tokens", "exact", "lost_characters", "ids", "segments"}
SCORE_KEYS = {
    *("tokenizer", "rank", "fidelity", "changes", "tokens", "bytes_per_token", "saving", "saving_low", "saving_high"),
    *("lost_share", "round_trip_share", "vocab_size", "floor", "characters_per_token", "fertility"),
    *("split_word_share", "renyi_efficiency", "vocabulary_use", "unreachable", "boundary_agreement"),
    *("median_length", "p95_length", "max_length", "over_context_share", "specials_matched"),
}
SHIPPED = ["sample-code-bpe", "sample-manual-bpe"]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with PageServer(tmp_path_factory.mktemp("api"), live_seconds=60) as server:
        yield server.url


def test_the_endpoints_keep_their_parameters(url):
    endpoints = httpx2.get(f"{url}gradio_api/info").json()["named_endpoints"]
    names = {route: [one["parameter_name"] for one in about["parameters"]] for route, about in endpoints.items()}
    assert names["/split"][:3] == ["text", "tokenizers", "special_as_text"]
    assert names["/compare"][:2] == ["texts", "tokenizers"]


def test_gradios_client_gets_the_same_keys(url):
    client = Client(url, verbose=False, analytics_enabled=False)
    rows = client.predict("Hello", SHIPPED, api_name="/split")
    assert [row["name"] for row in rows] == SHIPPED
    assert rows[0].keys() >= SPLIT_KEYS
    assert rows[0]["segments"][0].keys() >= {"text", "start", "ids", "pieces", "status"}
    assert client.predict(["Hello there"], SHIPPED, api_name="/compare")[0].keys() >= SCORE_KEYS
    client.close()


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("call/split", {"data": ["Hello", SHIPPED, False]}),
        ("call/v2/split", {"text": "Hello", "tokenizers": SHIPPED, "special_as_text": False}),
    ],
)
def test_a_call_works_with_plain_http(url, route, body):
    event = httpx2.post(f"{url}gradio_api/{route}", json=body).json()["event_id"]
    answer = httpx2.get(f"{url}gradio_api/{route}/{event}", timeout=90).text
    assert "event: complete" in answer
    assert SHIPPED[1] in answer
