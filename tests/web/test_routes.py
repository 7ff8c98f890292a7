"""The limits hold for a client that skips the page's own script."""

import secrets

import httpx2
import pytest

VISITOR = {"X-Workbench-Visitor": "a" * 32}


@pytest.fixture
def client(server):
    with httpx2.Client(base_url=server.url, headers=VISITOR, trust_env=False) as client:
        yield client


def announce(client, **changes):
    upload = {"id": secrets.token_hex(16), "files": 1, "bytes": 10, "first": "a.txt", "command": "train", **changes}
    return client.post("upload", json=upload).json() or upload


def test_more_than_was_announced_is_refused_and_deleted(client, server):
    for contents in ([b"x" * 11], [b"x", b"y"]):
        batch = announce(client)["id"]
        answers = [client.put(f"upload/{batch}?name=a.txt", content=content).json() for content in contents]
        assert "More arrived than was announced" in answers[-1]["error"]
        assert not list(server.work_folder.rglob(batch))


def test_a_file_name_cannot_leave_its_folder(client, server):
    batch = announce(client, files=2)["id"]
    for _ in range(2):
        assert client.put(f"upload/{batch}", params={"name": "../../state/upload"}, content=b"x").json() == {}
    (folder,) = server.work_folder.rglob(batch)
    assert sorted(file.name for file in (folder / "files").iterdir()) == ["2-upload", "upload"]


def test_an_upload_belongs_to_the_visitor_who_began_it(client):
    batch = announce(client)["id"]
    assert "error" in client.put(f"upload/{batch}", content=b"x", headers={"X-Workbench-Visitor": "b" * 32}).json()


@pytest.mark.parametrize(
    "changes", [{"bytes": 200_000_001}, {"files": 2001}, {"bytes": -1}, {"files": "many"}, {"id": "../x"}]
)
def test_an_upload_past_the_limits_never_begins(client, changes):
    assert set(announce(client, **changes)) == {"error"}


def test_no_other_route_stores_or_serves_files(client, server):
    batch = announce(client)["id"]
    client.put(f"upload/{batch}?name=private.txt", content=b"x")
    (file,) = server.work_folder.rglob("private.txt")

    assert client.get(f"gradio_api/file={file}").status_code == 404
    assert client.get(f"download/{file.parents[3].name}/{batch}/private.txt").status_code == 404
    assert client.post("gradio_api/upload", files={"files": b"x"}).status_code == 404
    assert client.post("gradio_api/run/predict", json={"data": ["x" * 4_000_001]}).status_code == 413


def test_uploads_run_side_by_side_and_only_long_abandoned_ones_are_given_up(client, server):
    whole, *unfinished = (announce(client, files=files)["id"] for files in (1, 2, 2))
    for batch in (whole, *unfinished):
        assert client.put(f"upload/{batch}?name=a.txt", content=b"x").json() == {}
    for _ in range(3):
        announce(client)
    assert [bool(list(server.work_folder.rglob(batch))) for batch in (whole, *unfinished)] == [True, False, True]


def test_a_run_that_the_server_does_not_know_is_said_to_have_ended(client):
    news = client.get(f"runs/{'c' * 32}").json()
    assert news["state"] == "lost" and "not running any more" in news["status"]


@pytest.mark.parametrize("values", [{"train-text": 5}, {"train-dragged": "many"}, {"train-rival": None}])
def test_a_value_that_no_control_holds_is_refused(client, values):
    answer = client.post("events/train-splits", json={"values": values}).json()
    assert "did not come from the page" in answer["updates"]["train-splits"]["value"]


def test_an_event_that_another_site_could_send_is_refused(server):
    body = '{"values": {}, "action": "delete", "value": "mine"}'
    address, headers = "events/inspect-naming-pressed", {"Origin": "https://other.example"}
    with httpx2.Client(base_url=server.url, headers=headers, trust_env=False) as stranger:
        assert stranger.post(address, content=body, headers={"Content-Type": "text/plain"}).status_code == 403
