"""Errors that are the user's to fix. Each message names the cause and the fix."""


class WorkbenchError(Exception):
    """Base of every error that is the user's to fix."""


class CorpusError(WorkbenchError):
    """A corpus cannot be read, or holds nothing to learn from."""


class RecipeError(WorkbenchError):
    """A recipe asks for something that makes no sense."""


class TokenizerError(WorkbenchError):
    """A tokenizer cannot be opened, or cannot do what was asked."""


class HubError(WorkbenchError):
    """The Hub refused a request, or could not be reached."""


class OutputError(WorkbenchError):
    """A result cannot be written where it was asked for."""


class LimitError(WorkbenchError):
    """A request is past one of the hosted page's limits."""
