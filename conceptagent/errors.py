"""What can go wrong. Every message is one line that a user can act on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any


class ConceptAgentError(Exception):
    """The base of every error that conceptagent raises on purpose."""


class InputError(ConceptAgentError, ValueError):
    """A text, file or option that cannot be used."""


class Stopped(ConceptAgentError):
    """No further sample can succeed: a bad key, a spent quota, a server that is down."""


class BudgetSpent(Stopped):
    """The run has made as many calls as `max_calls` allows."""


class CallFailed(ConceptAgentError):
    """One sample's call failed for good. Other samples go on."""


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Wraps the imports of an optional feature."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"{error.name} is not installed. "
            f'In the conceptagent checkout, run: pip install ".[{extra}]"'
        ) from error


def with_torch(package: str, **modules: str) -> Callable[[str], Any]:
    """A package's `__getattr__`, for the names whose modules take seconds to import torch."""

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        with needs("torch"):
            return getattr(import_module(f"{package}.{modules[name]}"), name)

    return find


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Wraps the reading of a user's file."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 text: save it as UTF-8") from error
    except (OSError, EOFError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {name}: {reason}") from error


def one_line(error: object, most: int = 300) -> str:
    return " ".join(str(error).split())[:most]
