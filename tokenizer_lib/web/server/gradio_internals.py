"""Every reliance on what Gradio does not document. Read it first when Gradio is upgraded.

``tests/web/test_gradio_internals.py`` has a test for each. Our scripts rely on nothing of Gradio's. Our style
sheets follow the class ``dark`` on the body, and the top of ``static/page.css`` resets the boxes around the page.
"""

import asyncio
import re
import secrets
import time
from collections.abc import Hashable, Mapping
from typing import Any

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# The routes that Gradio's front end, its sign-in and its API's clients need. The guard closes all others.
GRADIO_GET_ROUTES = (
    r"|config|theme\.css|favicon\.ico|manifest\.json|pwa_icon|robots\.txt|(assets|static|svelte)/.+"
    r"|gradio_api/(info|openapi\.json|app_id|startup-events|queue/data|heartbeat/\w+|call(/v2)?/\w+/\w+)"
    r"|login/(huggingface|callback)|logout"
)
GRADIO_POST_ROUTES = r"gradio_api/(queue/join|cancel|reset|(run|api|call|call/v2)/\w+)"

_ANSWER_ROUTES = re.compile(r"/gradio_api/(queue/data|call/.+|(run|api)/\w+/?)$")
_TICKET = re.compile(rb'"(answer-[0-9a-f]{32})"')
_KEPT_SECONDS = 60
_KEPT_BYTES = 100_000_000


def is_file_or_component(value: Mapping[str, Any]) -> bool:
    """Gradio would open or fetch such an input, or take it for new settings of a component."""
    return "path" in value or "__type__" in value


def signed_in_token(scope: Mapping[str, Any]) -> str | None:
    """The visitor's Hub token, from where Gradio's sign-in keeps it."""
    sign_in = scope.get("session", {}).get("oauth_info") or {}
    return sign_in.get("access_token") if sign_in.get("expires_at", 0) > time.time() else None


def api_caller() -> Hashable:
    """Callers of an endpoint are told apart by their address and, with Gradio's client, by their session."""
    from gradio.context import LocalContext  # late, because workers import this module

    request = LocalContext.request.get()
    assert request is not None
    address = request.headers.get("x-forwarded-for") or (request.client and request.client.host)
    return "API", address, request.session_hash if request.url.path.endswith("/queue/join") else None


class Answers:
    """Sends a large answer of the API as the worker wrote it.

    Gradio walks through a returned value several times on the event loop, which takes seconds for a long split. So an
    endpoint returns a ticket, and ``FillInAnswers`` puts the worker's JSON in its place on the way out.
    """

    def __init__(self) -> None:
        self._waiting: dict[bytes, bytes] = {}

    def ticket_for(self, json: bytes) -> str:
        """An answer that nobody fetches is dropped after a minute, or sooner if many are waiting."""
        while self._waiting and sum(map(len, self._waiting.values())) + len(json) > _KEPT_BYTES:
            del self._waiting[next(iter(self._waiting))]
        ticket = f"answer-{secrets.token_hex(16)}"
        self._waiting[ticket.encode()] = json
        asyncio.get_running_loop().call_later(_KEPT_SECONDS, self._waiting.pop, ticket.encode(), None)
        return ticket

    def filled_in(self, body: bytes) -> bytes:
        gone = b'{"error": "This answer was not fetched in time. Make the call again."}'
        return _TICKET.sub(lambda ticket: self._waiting.pop(ticket[1], gone), body)


class FillInAnswers:
    """Middleware. Gradio sends each message in one piece, so a ticket is never cut in two."""

    def __init__(self, app: ASGIApp, answers: Answers) -> None:
        self._app = app
        self._answers = answers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def fill_in(message: Message) -> None:
            if message["type"] == "http.response.start":
                del MutableHeaders(scope=message)["content-length"]
            elif message["type"] == "http.response.body":
                message["body"] = self._answers.filled_in(message.get("body", b""))
            await send(message)

        await self._app(scope, receive, fill_in if _ANSWER_ROUTES.search(scope.get("path", "")) else send)
