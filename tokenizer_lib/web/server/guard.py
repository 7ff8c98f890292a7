"""Let through only the requests that the page and its API need.

Gradio has routes that store uploads, run ffmpeg and fetch any address for whoever asks. It also takes an object with
a ``path`` in any input for a file to open or fetch. All of that is past our limits.
"""

import ipaddress
import json
import re

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from tokenizer_lib.settings import PREFIX, Limits
from tokenizer_lib.web.server.gradio_internals import GRADIO_GET_ROUTES, GRADIO_POST_ROUTES, is_file_or_component

_OPEN_ROUTES = {
    **dict.fromkeys(("GET", "HEAD"), rf"{GRADIO_GET_ROUTES}|download/\w+/\w+/.+|runs/\w+"),
    "POST": rf"{GRADIO_POST_ROUTES}|upload|events/[\w-]+|runs/\w+/cancel",
    "PUT": r"upload/\w+",
}
# A browser asks first whether it may call a route from another site.
_OPEN_ROUTES["OPTIONS"] = "|".join(_OPEN_ROUTES.values())


class Guard:
    """With ``only_loopback``, a request must also call this machine by a loopback name.

    A local page acts with its owner's Hub login. Neither a proxy nor a site that points its name here may borrow that.
    """

    def __init__(self, app: ASGIApp, limits: Limits, *, only_loopback: bool) -> None:
        self._app = app
        self._only_loopback = only_loopback
        self._most_bytes = max(4_000_000, 24 * limits.typed_characters)
        self._most_values = max(10_000, 2 * limits.typed_characters)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal: ASGIApp | None = WebSocketClose() if scope["type"] == "websocket" else None
        if scope["type"] == "http":
            request = Request(scope, receive)
            refusal = self._check_head(request)
            if refusal is None and request.method == "POST":
                try:
                    body = await request.body()
                except ClientDisconnect:
                    return
                refusal, receive = self._check_body(body), _replaying(body, receive)
        await (refusal or self._app)(scope, receive, send)

    def _check_head(self, request: Request) -> Response | None:
        if self._only_loopback and not is_loopback(re.sub(r":\d*$", "", request.headers.get("host", ""))):
            return _refusal(403, f"This page serves its own machine only. To serve others, set {PREFIX}HOSTED=1.")
        path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
        routes = _OPEN_ROUTES.get(request.method)
        if routes is None or not re.fullmatch(f"/({routes})/?", path):
            return _refusal(404, "This page does not use that route.")
        length = request.headers.get("content-length", "0")
        unknown_size = "transfer-encoding" in request.headers or not length.isdecimal()
        if request.method == "POST" and (unknown_size or int(length) > self._most_bytes):
            return _refusal(413, "That is far more text than this page takes. Upload it as a file.")
        return None

    def _check_body(self, body: bytes) -> Response | None:
        """Gradio walks through every value of an event on the event loop, so their number is bounded too."""
        try:
            values = [json.loads(body or b"null")]
        except (ValueError, RecursionError):
            return _refusal(400, "The request is not JSON.")
        for value in values:
            if isinstance(value, dict) and is_file_or_component(value):
                return _refusal(400, "This page takes no file or component as the value of an input.")
            if isinstance(value, dict | list):
                values += value.values() if isinstance(value, dict) else value
                if len(values) > self._most_values:
                    return _refusal(413, "That is far more values than this page takes.")
        return None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower().rpartition(".")[2] == "localhost"


def _refusal(status: int, reason: str) -> Response:
    return JSONResponse({"error": reason}, status)


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
