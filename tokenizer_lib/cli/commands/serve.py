from typing import Annotated

import typer


def command(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: the first free one from 7860.")] = None,
    host: Annotated[
        str | None, typer.Option(help="Default: 127.0.0.1. Any address that others can reach turns hosted mode on.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Open the page.

    Example: `tokenizer-workbench serve --port 8000`
    """
    from tokenizer_lib.web.server.launch import launch

    launch(host=host, port=port, open_browser=browser)
