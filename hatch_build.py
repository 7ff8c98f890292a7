"""Put the shipped tokenizers and the kernels' machine code into what is built."""

import re
import runpy
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_NEEDED_TO_COMPILE = re.compile(r"(numba|llvmlite|numpy|tokenizers|filelock|lazy-loader|platformdirs)\b")


class ShippedFiles(BuildHookInterface):
    def dependencies(self) -> list[str]:
        requirements = Path(self.root, "requirements.txt").read_text().splitlines()
        return list(filter(_NEEDED_TO_COMPILE.match, requirements)) if self.target_name == "wheel" else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name == "wheel":
            subprocess.run([sys.executable, "-m", "tokenizer_lib.kernels.every_kernel"], cwd=self.root, check=True)
            # The wheel still serves any system: another one finds no code for itself, and compiles its own.
            build_data["artifacts"].append("/tokenizer_lib/kernels/machine_code/*.o")
        if version == "editable":  # a checkout reads the tokenizers where they are
            return
        listing = runpy.run_path(str(Path(self.root, "tokenizer_lib", "export", "shipped.py")))
        source = listing["SHIPPED_FOLDER"]
        target = "tokenizer_lib/shipped" if self.target_name == "wheel" else source
        build_data["force_include"] |= {f"{source}/{file}": f"{target}/{file}" for file in listing["SHIPPED_FILES"]}
