"""What ``.ci/packaging`` does in each environment that it has made. It only drives them, and is no part of them."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import expect, sync_playwright

from tests.support.browser import Visitor
from tests.support.needs import ROOT
from tests.support.stand_in_hub import Reply, StandInHub
from tests.support.worker_tasks import eventually
from tokenizer_lib.export.shipped import SHIPPED_FILES, SHIPPED_NAMES

CLEAN = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "HF_TOKEN")}
CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


def run(home, *words, **variables):
    done = subprocess.run(words, cwd=home, env=CLEAN | variables, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout


@contextmanager
def page(home, *words, **variables):
    """A visitor of the page that ``words`` start, whose browser can reach nothing but loopback."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    log = home.with_suffix(".log")
    variables |= {"GRADIO_SERVER_NAME": "127.0.0.1", "GRADIO_SERVER_PORT": str(port), "PYTHONUNBUFFERED": "1"}
    variables |= {"TOKENIZER_WORKBENCH_WORK_FOLDER": f"{home}-work", "TOKENIZER_WORKBENCH_LIVE_SECONDS": "60"}
    with log.open("w") as output:
        server = subprocess.Popen(words, cwd=home, env=CLEAN | variables, stdout=output, stderr=subprocess.STDOUT)
    try:
        eventually(lambda: "Running on" in log.read_text() or server.poll() is not None, 300)
        assert server.poll() is None
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[LOOPBACK_ONLY])
            yield Visitor(browser, f"http://127.0.0.1:{port}/")
        # On a Space, Gradio starts a thread for hot reloading, which ends at once without the Hub's own package.
        assert log.read_text().count("Traceback") == log.read_text().count("RuntimeError: `spaces` package is required")
    except BaseException:
        print(log.read_text(), file=sys.stderr)  # noqa: T201
        raise
    finally:
        server.terminate()
        server.wait(60)


def train_on_the_page(visitor, rival):
    tokens = visitor["train-splits"].locator(".tw-t")
    expect(tokens.first).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")
    visitor.enter("train-rival", rival)
    expect(visitor.run("train")).to_have_text("")
    expect(visitor["train-verdict"]).to_contain_text("held-out")


def installed(environment, home, *flags):
    home = Path(home)
    home.mkdir()
    program = f"{environment}/bin/tokenizer-workbench"
    (shipped,) = Path(environment).glob("lib/*/site-packages/tokenizer_lib/shipped")
    assert {file.relative_to(shipped).as_posix() for file in shipped.glob("*/*")} == set(SHIPPED_FILES)
    code = shipped.with_name("kernels") / "machine_code"
    compiled = set(code.iterdir())
    rival = shipped / SHIPPED_NAMES[0]
    trained = json.loads(run(home, program, "train", "--sample", "multilingual", "--against", rival, "--json"))
    assert Path(trained["saved"]).parent == home.resolve() / "trained_tokenizers"
    assert compiled and set(code.iterdir()) == compiled
    exported = run(home, program, "export", trained["saved"], "--to", "tiktoken", "--out", "ranks", "--json")
    assert json.loads(exported)["read_back"]["agrees"]
    if "--page" in flags:
        with page(home, program, "serve", "--no-browser") as visitor:
            train_on_the_page(visitor, SHIPPED_NAMES[0])


def publish(home):
    """Lay out what the one command uploads."""
    with closing(StandInHub()) as hub:
        words = [sys.executable, "-m", "tokenizer_lib", "publish-space", "workbench"]
        run(ROOT, *words, HF_ENDPOINT=hub.url, HF_TOKEN=hub.TOKEN)
    for name, content in hub.repos["spaces/tester/workbench"].files.items():
        Path(home, name).parent.mkdir(parents=True, exist_ok=True)
        Path(home, name).write_bytes(content)


def add_sign_in(hub):
    """An OAuth provider that signs everyone in as the stand-in's user."""

    def authorize(request):
        answer = urlencode({"code": "granted", "state": request.query["state"][0]})
        return Reply(302, headers={"Location": f"{request.query['redirect_uri'][0]}&{answer}"})

    endpoints = {"authorization_endpoint": f"{hub.url}/oauth/authorize", "token_endpoint": f"{hub.url}/oauth/token"}
    user = {"name": hub.USER, "preferred_username": hub.USER, "profile": hub.url, "picture": ""}
    granted = {"access_token": hub.TOKEN, "scope": "contribute-repos", "expires_at": int(time.time()) + 3600}
    hub.routes += [
        ("GET", "/.well-known/openid-configuration", lambda request: Reply(body={"issuer": hub.url, **endpoints})),
        ("GET", "/oauth/authorize", authorize),
        ("POST", "/oauth/token", lambda request: Reply(body={**granted, "token_type": "bearer", "userinfo": user})),
    ]


def space(environment, home):
    python = f"{environment}/bin/python"
    facts = "import sys, importlib.util as it; print(*sys.version_info[:2], it.find_spec('tokenizer_lib'))"
    assert run(environment, python, "-c", facts).split() == ["3", "12", "None"]
    with closing(StandInHub()) as hub:
        add_sign_in(hub)
        variables = {
            "SYSTEM": "spaces",
            "SPACE_ID": "tester/workbench",
            "HF_ENDPOINT": hub.url,
            "OPENID_PROVIDER_URL": hub.url,
            "OAUTH_CLIENT_ID": "stand-in",
            "OAUTH_CLIENT_SECRET": "stand-in",
            "OAUTH_SCOPES": "contribute-repos",
        }
        code = Path(home, "tokenizer_lib", "kernels", "machine_code")
        compiled = set(code.iterdir())
        with page(Path(home), python, "app.py", **variables) as visitor:
            visitor.page.get_by_role("button", name="Sign in with Hugging Face").click()
            expect(visitor.page.get_by_role("button", name=f"Logout ({hub.USER})")).to_be_visible()
            train_on_the_page(visitor, SHIPPED_NAMES[0])
            visitor.tab("Inspect", "Export")
            visitor.unfold("Push to the Hub")
            visitor.fill("push-repo", "mine")
            expect(visitor.run("push")).to_have_text("")
        assert compiled and set(code.iterdir()) == compiled
        assert "tokenizer.json" in hub.repos["tester/mine"].files


if __name__ == "__main__":
    {"installed": installed, "publish": publish, "space": space}[sys.argv[1]](*sys.argv[2:])
