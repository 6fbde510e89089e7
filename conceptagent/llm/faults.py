"""Sorts a provider's errors into those that stop a run, fail a sample, or pass."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from conceptagent.errors import CallFailed, Stopped, one_line
from conceptagent.llm.chat import PassingFault

TRIES = 4
LONGEST_WAIT = 120.0
FIRST_WAIT = 0.5


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost"


def sorted_fault(error: Exception, secret: str | None = None) -> Exception:
    """Provider SDKs agree on `status_code`, and on the words in their exceptions' names."""
    text = one_line(str(error).replace(secret, "***") if secret else error)
    status, told = getattr(error, "status_code", None), f"{error} {getattr(error, 'body', '')}"
    kinds = " ".join(kind.__name__ for kind in type(error).__mro__)
    if not isinstance(status, int):
        if "Timeout" in kinds:
            return PassingFault("the model did not answer in time")
        if "Connect" in kinds:
            cause = f"{error!r} {error.__cause__!r}"
            down = not re.search("ReadError|WriteError|RemoteProtocolError", cause)
            return PassingFault(f"cannot reach the model's server: {text}", down=down)
        return CallFailed(f"the model failed: {text}")
    if status in (401, 403) or re.search(
        "API.key (is )?(not valid|invalid)|invalid.api.key", told, re.I
    ):
        return Stopped(f"the model's server refused the key: {text}")
    if status == 402 or re.search("insufficient_quota|credit balance", told):
        return Stopped(f"the quota is spent: {text}")
    if status == 404:
        return Stopped(f"the server has no such model or address: {text}")
    if status in (408, 409, 429) or status >= 500:
        after = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
        wait = float(after) if re.fullmatch(r"\d+(\.\d+)?", after) else None
        if wait and wait > LONGEST_WAIT:
            return Stopped(f"the server asks for a pause of {wait:.0f} s: {text}")
        return PassingFault(text, wait)
    return CallFailed(f"the model refused the request: {text}")


def _wait(state: RetryCallState) -> float:
    fault = state.outcome.exception() if state.outcome else None
    asked = fault.wait if isinstance(fault, PassingFault) else None
    return float(FIRST_WAIT * 2 ** (state.attempt_number - 1) if asked is None else asked)


def retrying() -> Retrying:
    """The one retry layer. Every SDK's own retries are switched off."""
    passing = retry_if_exception_type(PassingFault)
    return Retrying(retry=passing, stop=stop_after_attempt(TRIES), wait=_wait, reraise=True)
