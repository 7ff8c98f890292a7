"""The guard, in front of an app that only says what reached it."""

import pytest
from starlette.requests import Request
from starlette.responses import Response
from starlette.testclient import TestClient

from tokenizer_lib.settings import Limits
from tokenizer_lib.web.server.guard import Guard


async def echo(scope, receive, send):
    await Response(await Request(scope, receive).body())(scope, receive, send)


def client(*, only_loopback=False):
    return TestClient(Guard(echo, Limits(), only_loopback=only_loopback))


@pytest.mark.parametrize("route", ["queue/join", "run/predict", "call/split", "call/v2/split", "cancel", "reset/"])
def test_an_event_arrives_whole_whatever_its_text_says(route):
    event = {"data": ['{"path": "a", "__type__": "update"}', {"id": "1f", "names": "path"}]}
    assert client().post(f"/gradio_api/{route}", json=event).json() == event


@pytest.mark.parametrize(
    ("method", "route"),
    [
        ("POST", "upload"),
        ("POST", "process_recording"),
        ("POST", "component_server/"),
        ("DELETE", "queue/join"),
        ("GET", "deep_link"),
        ("GET", "a_route_of_a_later_gradio"),
        ("GET", "file=http://testserver/"),
        ("HEAD", "file/http://testserver/"),
        ("GET", "proxy=http://testserver/"),
    ],
)
def test_every_route_that_the_page_does_not_need_is_closed(method, route):
    assert client().request(method, f"/gradio_api/{route}").status_code == 404


@pytest.mark.parametrize(
    ("value", "status"),
    [
        ({"path": "a.txt", "meta": {"_type": "gradio.FileData"}}, 400),
        ([{"inner": {"path": "a.txt"}}], 400),
        ({"__type__": "update", "value": "a"}, 400),
        ([0] * 300_000, 413),
    ],
)
def test_an_input_cannot_be_a_file_a_component_or_a_vast_list(value, status):
    assert client().post("/gradio_api/run/predict", json={"data": [value]}).status_code == status


@pytest.mark.parametrize(
    ("host", "status"),
    [("127.0.0.1:7860", 200), ("localhost", 200), ("[::1]:7860", 200), ("[::1]", 200), ("localhost.example:80", 403)],
)
def test_a_local_page_answers_only_to_a_loopback_name(host, status):
    assert client(only_loopback=True).get("/", headers={"Host": host}).status_code == status
    assert client().get("/", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "route", ["", "config", "manifest.json", "pwa_icon", "assets/a.js", "login/huggingface", "login/callback", "logout"]
)
def test_the_page_its_icon_and_the_sign_in_are_open(route):
    assert client().get(f"/{route}").status_code == 200
