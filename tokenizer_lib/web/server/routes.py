"""Our own routes: uploads and downloads, straight into and out of a visitor's workspace, a run's progress, and events.

Gradio's uploads and downloads go through one cache that all visitors share, and limit only the size of each file.
"""

import asyncio
import json
from collections.abc import Awaitable
from dataclasses import asdict
from pathlib import Path

from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from tokenizer_lib.errors import LimitError, WorkbenchError
from tokenizer_lib.render.parts.html import block, hint, notice
from tokenizer_lib.web.server.gradio_internals import signed_in_token
from tokenizer_lib.web.server.runs import UNATTENDED_SECONDS, Ending
from tokenizer_lib.web.server.site import Site
from tokenizer_lib.web.server.workspace import RANDOM_NAME, Workspace
from tokenizer_lib.web.state.results import StoredResult
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.wording import byte_size, counted
from tokenizer_lib.workflows.repeat import command_line

_LONGEST_NAME_BYTES = 200
_TICK_SECONDS = 0.25
_EVENT_KEYS = ("action", "value", "result", "run", "confirmed")
_LOST = (
    "That job is not running any more. Start it again. A restart of the server ends a job, and so do "
    f"{UNATTENDED_SECONDS} seconds without a word from its tab on a hosted page."
)
_COMMANDS = {
    "train": ("train", "{}", "--out", "my-tokenizer"),
    "show": ("show", "{}", "--text", "Hello"),
    "languages": ("languages", "--help"),
    "pack": ("pack", "--src", "SOURCE", "--tgt", "TARGET", "--out", "shards"),
}


def file_routes(site: Site) -> list[Route]:
    async def begin(request: Request) -> Response:
        return await _refusing(_begin_upload(Visit(site, request.headers), request))

    async def receive(request: Request) -> Response:
        return await _refusing(_receive_file(Visit(site, request.headers), request))

    async def send(request: Request) -> Response:
        visitor, key = request.path_params["visitor"], request.path_params["key"]
        owner = Workspace(site.workspaces.root / visitor) if RANDOM_NAME.fullmatch(visitor) else None
        folder = owner and owner.find_folder("results", key)
        files = {file.name: file for file in folder.glob("downloads/*")} if folder else {}
        if not (file := files.get(request.path_params["name"])):
            return PlainTextResponse("This download has expired. Make it again on the page.", 404)
        headers = {"Cache-Control": "private, no-store", "X-Content-Type-Options": "nosniff"}
        return FileResponse(file, filename=file.name, media_type="application/octet-stream", headers=headers)

    return [
        Route("/upload", begin, methods=["POST"]),
        Route("/upload/{batch}", receive, methods=["PUT"]),
        Route("/download/{visitor}/{key}/{name}", send),
    ]


def run_routes(site: Site) -> list[Route]:
    async def follow(request: Request) -> Response:
        """Answers when the run ends, or after a moment."""
        workspace, name = Visit(site, request.headers).workspace, request.path_params["run"]
        if run := site.runs.attend(workspace.folder, name):
            await asyncio.wait([run.task], timeout=_TICK_SECONDS)
            if not run.task.done():
                doing, share = run.progress()
                return _json({"state": "running", "doing": doing, "share": share})
        if stored := StoredResult.find(workspace, name):
            ending = stored.ending
        elif run:
            ending = Ending("cancelled", block(hint("Cancelled."))) if run.task.cancelled() else run.task.result()
        else:
            ending = None
        return _json(asdict(ending or Ending("lost", block(notice(_LOST)))))

    async def cancel(request: Request) -> Response:
        site.runs.cancel(Visit(site, request.headers).workspace.folder, request.path_params["run"])
        return JSONResponse({})

    return [Route("/runs/{run}", follow), Route("/runs/{run}/cancel", cancel, methods=["POST"])]


def event_route(site: Site) -> Route:
    """The body has the ``values`` of a handler's form by id, and for a button what ``Visit.event`` holds."""

    async def respond(request: Request) -> Response:
        handler, asked = site.handlers.get(request.path_params["name"]), json.loads(await request.body() or b"null")
        if handler is None or not isinstance(asked, dict) or not isinstance(asked.get("values"), dict):
            return JSONResponse({"error": "This page has changed since you opened it. Reload it."}, 404)
        event = {key: asked[key] for key in _EVENT_KEYS if isinstance(asked.get(key), str)}
        visit = Visit(site, request.headers, signed_in=signed_in_token(request.scope), event=event)
        # Another site can make a browser post here, but cannot add the visitor's header.
        if not visit.known:
            return JSONResponse({"error": "This did not come from the page. Reload it."}, 403)
        return _json({"updates": await handler(visit, asked["values"])})

    return Route("/events/{name}", respond, methods=["POST"])


def _json(content: object) -> Response:
    """In ASCII, because typed text may hold half of a surrogate pair, which UTF-8 cannot."""
    return Response(json.dumps(content), media_type="application/json", headers={"Cache-Control": "no-store"})


async def _begin_upload(visit: Visit, request: Request) -> Response:
    """The browser first says what is coming, so that a refusal takes no time."""
    try:
        asked = await request.json()
        files, size, first = int(asked["files"]), int(asked["bytes"]), _file_name(asked["first"])
        upload_id, words = str(asked["id"]), _COMMANDS[asked["command"]]
    except (ValueError, TypeError, KeyError, OverflowError) as error:
        raise WorkbenchError("The upload did not say what it holds. Reload the page and try again.") from error
    if not visit.known or files < 1 or size < 0:
        raise WorkbenchError("The upload did not come from the page. Reload it and try again.")
    limits = visit.settings.limits
    local = "On your own machine, run: " + command_line(
        *(word.replace("{}", first if files == 1 else "FOLDER") for word in words)
    )
    if files > limits.files:
        raise LimitError(f"That is {files:,} files, and this page takes {limits.files:,}. {local}")
    if size > limits.upload_bytes:
        over, most = byte_size(size - limits.upload_bytes), byte_size(limits.upload_bytes)
        raise LimitError(f"That is {over} more than the {most} that this page takes. {local}")
    promised = sum(upload.bytes_to_come for upload in visit.uploads.unfinished())
    await asyncio.to_thread(visit.site.workspaces.reserve, visit.workspace, size + promised)
    name = first if files == 1 else counted(files, "file")
    visit.uploads.begin(upload_id, name, files, size, is_corpus=asked["command"] == "train")
    return JSONResponse({})


async def _receive_file(visit: Visit, request: Request) -> Response:
    upload = visit.uploads.find(request.path_params["batch"])
    if upload is None:
        raise WorkbenchError("This upload has been given up. Upload the files again.")
    length = request.headers.get("content-length", "0")
    unknown_size = not length.isdecimal() or "transfer-encoding" in request.headers
    if upload.files_to_begin < 1 or unknown_size or int(length) > upload.bytes_to_come:
        upload.delete()
        raise LimitError("More arrived than was announced. Upload the files again, and leave them unchanged meanwhile.")
    upload.files_to_begin -= 1
    upload.bytes_to_come -= int(length)
    upload.save()
    try:
        with _free_name(upload.folder / "files", _file_name(request.query_params.get("name", ""))).open("xb") as file:
            async for chunk in request.stream():
                file.write(chunk)
    except (ClientDisconnect, OSError) as error:
        upload.delete()
        raise WorkbenchError("The upload broke off. Try it again.") from error
    if upload := visit.uploads.find(upload.id):  # another of its files may have come meanwhile
        upload.files_to_end -= 1
        upload.save()
    return JSONResponse({})


def _file_name(given: object) -> str:
    """Only a name, of which the end is kept, since that tells the format."""
    name = "".join(character for character in str(given) if character.isprintable())
    name = name.replace("\\", "/").rpartition("/")[2].encode()[-_LONGEST_NAME_BYTES:].decode(errors="ignore")
    return name.lstrip(".- ") or "upload"


def _free_name(folder: Path, name: str) -> Path:
    path, number = folder / name, 1
    while path.exists():
        number += 1
        path = folder / f"{number}-{name}"
    return path


async def _refusing(answer: Awaitable[Response]) -> Response:
    try:
        return await answer
    except WorkbenchError as error:
        # A refusal is an answer, not a fault, and a browser logs every other status as one.
        return JSONResponse({"error": str(error)})
