"""Send a large answer of the API as the worker wrote it.

Gradio walks through a returned value several times on the event loop, which takes seconds for a long split. So an
endpoint returns a ticket, and the worker's JSON takes the ticket's place on the way out.
"""

import asyncio
import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_TICKET = re.compile(rb'"(answer-[0-9a-f]{32})"')
_ROUTES = re.compile(r"/gradio_api/(queue/data|call/.+|(run|api)/(?!predict)\w+/?)$")
_KEPT_SECONDS = 60
_KEPT_BYTES = 100_000_000


class Answers:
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

        await self._app(scope, receive, fill_in if _ROUTES.search(scope.get("path", "")) else send)
