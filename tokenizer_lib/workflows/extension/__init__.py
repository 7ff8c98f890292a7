"""Extend a tokenizer and report what that is worth."""

from tokenizer_lib.workflows.extension.command import Sources
from tokenizer_lib.workflows.extension.run import ExtensionReport, ExtensionRun, run_extension

__all__ = ["ExtensionReport", "ExtensionRun", "Sources", "run_extension"]
