"""Uploads and downloads, straight into and out of a visitor's workspace.

Gradio's own go through one cache that serves anyone who has the address, and limit only the size of each file.
"""

import asyncio
import shutil
from collections.abc import Awaitable
from pathlib import Path

from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from tokenizer_lib.errors import LimitError, WorkbenchError
from tokenizer_lib.web.server.site import Site
from tokenizer_lib.web.server.workspace import RANDOM_NAME, Workspace
from tokenizer_lib.web.state.visit import Visit
from tokenizer_lib.wording import byte_size
from tokenizer_lib.workflows.repeat import command_line

_LONGEST_NAME_BYTES = 200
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
        folder = owner and owner.find_folder("downloads", key)
        if not folder or not (file := next(folder.iterdir(), None)):
            return PlainTextResponse("This download has expired. Make it again on the page.", 404)
        headers = {"Cache-Control": "private, no-store", "X-Content-Type-Options": "nosniff"}
        return FileResponse(file, filename=file.name, media_type="application/octet-stream", headers=headers)

    return [
        Route("/upload", begin, methods=["POST"]),
        Route("/upload/{batch}", receive, methods=["PUT"]),
        Route("/download/{visitor}/{key}/{name}", send),
    ]


async def _begin_upload(visit: Visit, request: Request) -> Response:
    """The browser first says what is coming, so that a refusal takes no time."""
    try:
        asked = await request.json()
        files, size, first = int(asked["files"]), int(asked["bytes"]), _file_name(asked["first"])
        words = _COMMANDS[asked["command"]]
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
        raise LimitError(f"That is {byte_size(size)}, and this page takes {byte_size(limits.upload_bytes)}. {local}")
    await asyncio.to_thread(visit.site.workspaces.reserve, visit.workspace, size)
    # A new upload ends an unfinished one, so that no visitor holds more than one allowance.
    earlier, files_to_come, _ = visit.workspace.recall("upload", (None, 0, 0))
    if files_to_come and (unfinished := visit.workspace.find_folder("uploads", earlier)):
        shutil.rmtree(unfinished, ignore_errors=True)
    batch = visit.workspace.new_folder("uploads").name
    visit.workspace.remember("upload", (batch, files, size))
    return JSONResponse({"id": batch})


async def _receive_file(visit: Visit, request: Request) -> Response:
    batch, files, size = visit.workspace.recall("upload", (None, 0, 0))
    folder = visit.workspace.find_folder("uploads", request.path_params["batch"])
    if folder is None or folder.name != batch:
        raise WorkbenchError("Another upload has started, which ended this one. Upload the files again.")
    length = request.headers.get("content-length", "0")
    if files < 1 or not length.isdecimal() or int(length) > size or "transfer-encoding" in request.headers:
        shutil.rmtree(folder, ignore_errors=True)
        raise LimitError("More arrived than was announced. Upload the files again, and leave them unchanged meanwhile.")
    visit.workspace.remember("upload", (batch, files - 1, size - int(length)))
    try:
        with _free_name(folder, _file_name(request.query_params.get("name", ""))).open("xb") as file:
            async for chunk in request.stream():
                file.write(chunk)
    except (ClientDisconnect, OSError) as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise WorkbenchError("The upload broke off. Try it again.") from error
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
