"""Start the page, for ``app.py``, ``serve`` and the tests alike."""

import gc
import os
import signal
import sys
from importlib.resources import as_file, files

from starlette.middleware import Middleware

from tokenizer_lib import settings
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.render.parts.html import bundle
from tokenizer_lib.web import asset
from tokenizer_lib.web.server.gradio_internals import FillInAnswers
from tokenizer_lib.web.server.guard import Guard, is_loopback
from tokenizer_lib.web.server.routes import event_route, file_routes, run_routes
from tokenizer_lib.web.server.site import Site

_HOSTED = settings.PREFIX + "HOSTED"
_SCRIPTS = ("visitor", "parts", "picker", "events", "uploads", "jobs", "corpus", "forms", "sizes")
_FONTS = ["system-ui", "-apple-system", "Segoe UI", "Roboto", "Noto Sans", "sans-serif"]


def launch(*, host: str | None = None, port: int | None = None, open_browser: bool = False) -> None:
    """Serve until interrupted."""
    host = host or os.environ.get("GRADIO_SERVER_NAME") or ("0.0.0.0" if os.environ.get("SPACE_ID") else "127.0.0.1")
    if not is_loopback(host) and not os.environ.get(_HOSTED, "").strip():
        # Otherwise strangers would use this machine's Hub login and see its saved tokenizers.
        os.environ[_HOSTED] = "1"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    site = Site(settings.current())  # first, so that the workers warm up while Gradio is imported
    try:
        _serve(site, host, port, open_browser)
    except KeyboardInterrupt:
        pass
    finally:
        site.close()


def _serve(site: Site, host: str, port: int | None, open_browser: bool) -> None:
    import gradio as gr

    from tokenizer_lib.web.layout import TITLE, build_page
    from tokenizer_lib.web.server.api import add_endpoints

    with gr.Blocks(title=TITLE, analytics_enabled=False, fill_width=True) as blocks:
        # One component holds the page, because Gradio's start-up grows with the square of their number.
        start = "workbench.start(element, props.value)"
        gr.HTML(build_page(site), html_template="", js_on_load=start, apply_default_css=False, elem_id="page")
        if site.settings.oauth:
            gr.LoginButton(size="sm", scale=0, elem_id="sign-in")
        add_endpoints(site)
    # Only fonts that the visitor already has.
    theme = gr.themes.Base(primary_hue="indigo", neutral_hue="slate", font=_FONTS, font_mono=["monospace"])
    theme.set(body_background_fill="#fafbfd", body_background_fill_dark="#0e121d")
    only_loopback = not site.settings.hosted and not os.environ.get(_HOSTED, "").strip()
    # In the head, because Gradio rewrites the selectors of its css argument, and the tooltip lies outside its root.
    styles = bundle(".css") + asset("page.css")
    scripts = "".join(asset(f"{name}.js") for name in _SCRIPTS) + bundle(".js")
    with as_file(files("tokenizer_lib.web") / "static" / "icon.svg") as icon:
        try:
            blocks.launch(
                server_name=host,
                server_port=port,
                inbrowser=open_browser,
                share=False,
                prevent_thread_lock=True,
                theme=theme,
                head=f"<style>{styles}</style><script>{scripts}</script>",
                favicon_path=icon,
                footer_links=["api"],
                app_kwargs={
                    "routes": [*file_routes(site), *run_routes(site), event_route(site)],
                    "middleware": [
                        Middleware(Guard, site.settings.limits, only_loopback=only_loopback),
                        Middleware(FillInAnswers, site.answers),
                    ],
                },
                run_history=False,
                enable_monitoring=False,
                ssr_mode=False,
                pwa=False,
                mcp_server=False,
            )
        except OSError as error:
            raise WorkbenchError(
                f"Cannot listen on {host}, port {port or 7860}: it is taken, or not this machine's. "
                "Give another with --port or --host."
            ) from error
        # Both keep typing smooth: no collection walks the libraries again, and a worker's answer is picked up at once.
        gc.freeze()
        sys.setswitchinterval(0.0005)
        blocks.block_thread()
