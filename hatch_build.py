"""Put the shipped tokenizers into what is built."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ShippedTokenizers(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # a checkout reads them where they are
            return
        listing = runpy.run_path(str(Path(self.root, "tokenizer_lib", "export", "shipped.py")))
        source = listing["SHIPPED_FOLDER"]
        target = "tokenizer_lib/shipped" if self.target_name == "wheel" else source
        build_data["force_include"] |= {f"{source}/{file}": f"{target}/{file}" for file in listing["SHIPPED_FILES"]}
