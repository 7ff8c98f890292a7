"""Stop Gradio from keeping a session for each visit.

Its session copies the settings of every control, about 1 MB, and holds what was last typed. The page needs none of
that: a form lives in its browser tab, and a result on disk. These two classes are not part of Gradio's documented API.
"""

from copy import copy

import gradio as gr
from gradio.state_holder import SessionState, StateHolder


class _OneEvent(SessionState):
    def __init__(self, blocks: gr.Blocks) -> None:
        self.blocks_config = copy(blocks.default_config)
        self.config_values = {}
        self.state_data = {}

    def __setitem__(self, key: int, value: object) -> None:
        self.blocks_config.blocks[key] = value  # type: ignore[assignment]

    def _update_config(self, key: int) -> None:
        pass

    def _update_value_in_config(self, key: int, value: object) -> None:
        pass


class _NoSessions(StateHolder):
    def __getitem__(self, session_id: str) -> SessionState:
        return _OneEvent(self.blocks)


def keep_no_sessions(blocks: gr.Blocks) -> None:
    """Call it once the page has been launched."""
    blocks.app.state_holder = _NoSessions()  # type: ignore[no-untyped-call]
    blocks.app.state_holder.set_blocks(blocks)
