"""A Hub on loopback that serves files and takes commits, for the real client to talk to."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit


@dataclass
class Repo:
    files: dict = field(default_factory=dict)
    private: bool = False
    gated: bool = False
    commits: int = 0
    branches: dict = field(default_factory=dict)
    """A Repo for each revision other than main."""

    @property
    def commit(self):
        digests = sorted((name, hashlib.sha1(content).digest()) for name, content in self.files.items())
        return hashlib.sha1(repr(digests).encode()).hexdigest()


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes

    @property
    def token(self):
        return self.headers.get("authorization", "").removeprefix("Bearer ") or None


@dataclass
class Reply:
    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)


class RefusedError(Exception):
    def __init__(self, status, code=None):
        self.reply = Reply(status, {"error": code or "refused"}, {"X-Error-Code": code} if code else {})


class StandInHub:
    """``repos`` is keyed by "owner/name", with "datasets/" or "spaces/" in front for those."""

    USER = "tester"
    TOKEN = "hf_standInToken"
    PAGE = 1000
    """The Hub lists so many files at a time."""

    def __init__(self):
        self.repos = {}
        self.requests = []
        self.fail_with = None
        self._limited, self._seconds_left = "", 0
        self.routes = [
            ("HEAD|GET", r"/(?!api/)(.+?)/resolve/([^/]+)/(.+)", self._resolve),
            ("GET", r"/api/whoami-v2", self._whoami),
            ("GET", r"/api/(models|datasets|spaces)/([^/]+/[^/]+)(?:/revision/([^/]+))?", self._info),
            ("GET", r"/api/(models|datasets|spaces)/([^/]+/[^/]+)/tree/([^/]+)/?(.*)", self._tree),
            ("POST", r"/api/repos/create", self._create),
            ("POST", r"/api/validate-yaml", lambda request: Reply(body={})),
            ("POST", r"/api/(models|spaces)/([^/]+/[^/]+)/preupload/main", self._preupload),
            ("POST", r"/api/(models|spaces)/([^/]+/[^/]+)/commit/main", self._commit),
        ]
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler_for(self))
        self._server.socket.listen(128)  # past the usual five, a client waits a second to try again
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def add_folder(self, name, folder, **access):
        self.repos[name] = Repo({file.name: file.read_bytes() for file in folder.iterdir()}, **access)

    def limit_rate(self, path_pattern, seconds):
        """Refuse such requests until ``pass_time`` has made up for the seconds."""
        self._limited, self._seconds_left = path_pattern, seconds

    def pass_time(self, seconds):
        self._seconds_left -= seconds

    def answer(self, request):
        self.requests.append(request)
        if self._seconds_left > 0 and re.search(self._limited, request.path):
            return Reply(429, {"error": "rate limit"}, {"RateLimit": f'"api";r=0;t={round(self._seconds_left)}'})
        try:
            if self.fail_with:
                raise RefusedError(self.fail_with)
            for methods, pattern, route in self.routes:
                if request.method in methods.split("|") and (found := re.fullmatch(pattern, request.path)):
                    return route(request, *(part and unquote(part) for part in found.groups()))
            raise RefusedError(404, "EntryNotFound")
        except RefusedError as refusal:
            return refusal.reply

    def open_repo(self, request, name, revision=None, kind="models"):
        repo = self.repos.get(name if kind == "models" else f"{kind}/{name}")
        if repo is None or (repo.private and request.token != self.TOKEN):
            raise RefusedError(404 if request.token else 401, "RepoNotFound")
        if repo.gated and request.token != self.TOKEN:
            raise RefusedError(403 if request.token else 401, "GatedRepo")
        for name, branch in {"main": repo, **repo.branches}.items():
            if revision in (None, name, branch.commit):
                return branch
        raise RefusedError(404, "RevisionNotFound")

    def _resolve(self, request, name, revision, file):
        repo = self.open_repo(request, name, revision)
        if file not in repo.files:
            raise RefusedError(404, "EntryNotFound")
        content = repo.files[file]
        headers = {"ETag": f'"{hashlib.sha1(content).hexdigest()}"', "X-Repo-Commit": repo.commit}
        if span := re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("range", "")):
            start, last = int(span[1]), min(int(span[2] or len(content)), len(content) - 1)
            headers["Content-Range"] = f"bytes {start}-{last}/{len(content)}"
            return Reply(206, content[start : last + 1], headers)
        return Reply(200, content, headers)

    def _whoami(self, request):
        if request.token != self.TOKEN:
            raise RefusedError(401)
        return Reply(body={"type": "user", "name": self.USER, "orgs": [], "auth": {"accessToken": {"role": "write"}}})

    def _info(self, request, kind, name, revision):
        repo = self.open_repo(request, name, revision, kind)
        siblings = [{"rfilename": file} for file in repo.files][: self.PAGE]
        return Reply(body={"id": name, "sha": repo.commit, "private": repo.private, "siblings": siblings})

    def _tree(self, request, kind, name, revision, folder):
        repo = self.open_repo(request, name, revision, kind)
        prefix = folder + "/" if folder else ""
        recursive = request.query.get("recursive", ["false"])[0].lower() in ("true", "1")
        entries = {}
        for path, content in repo.files.items():
            if path.startswith(prefix):
                steps = path.removeprefix(prefix).split("/")
                for depth in range(1, (len(steps) if recursive else 1) + 1):
                    entry, is_file = prefix + "/".join(steps[:depth]), depth == len(steps)
                    entries[entry] = {
                        "type": "file" if is_file else "directory",
                        "path": entry,
                        "size": len(content) * is_file,
                        "oid": hashlib.sha1(content).hexdigest(),
                    }
        if folder and not entries:
            raise RefusedError(404, "EntryNotFound")
        start = int(request.query.get("cursor", [0])[0])
        more = f'<{self.url}{request.path}?recursive={recursive}&cursor={start + self.PAGE}>; rel="next"'
        return Reply(
            body=list(entries.values())[start : start + self.PAGE],
            headers={"Link": more} if len(entries) > start + self.PAGE else {},
        )

    def _create(self, request):
        self._whoami(request)
        asked = json.loads(request.body)
        if (asked.get("organization") or self.USER) != self.USER:
            raise RefusedError(403)
        name = ("spaces/" if asked.get("type") == "space" else "") + f"{self.USER}/{asked['name']}"
        if name in self.repos:
            return Reply(409, {"error": "You already created this repo", "url": f"{self.url}/{name}"})
        self.repos[name] = Repo(private=asked.get("visibility") == "private" or bool(asked.get("private")))
        return Reply(body={"url": f"{self.url}/{name}"})

    def _preupload(self, request, kind, name):
        self.open_repo(request, name, kind=kind)
        paths = [file["path"] for file in json.loads(request.body)["files"]]
        return Reply(body={"files": [{"path": path, "uploadMode": "regular", "shouldIgnore": False} for path in paths]})

    def _commit(self, request, kind, name):
        self._whoami(request)
        repo = self.open_repo(request, name, kind=kind)
        for line in map(json.loads, request.body.splitlines()):
            if line["key"] == "file":
                repo.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            elif line["key"] == "deletedFile":
                del repo.files[line["value"]["path"]]
        repo.commits += 1
        page = name if kind == "models" else f"{kind}/{name}"
        return Reply(body={"commitUrl": f"{self.url}/{page}/commit/{repo.commit}", "commitOid": repo.commit})


def _handler_for(hub):
    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            address = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
            headers = {name.lower(): value for name, value in self.headers.items()}
            reply = hub.answer(Request(self.command, address.path, parse_qs(address.query), headers, body))
            content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            self.send_response(reply.status)
            for name, value in {"Content-Length": len(content), **reply.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

        do_GET = do_HEAD = do_POST = respond

        def log_message(self, *_):
            pass

    return Handler
