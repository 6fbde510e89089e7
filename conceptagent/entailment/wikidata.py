"""Asks Wikidata's query service what names are instances of, many at a time."""

import json
import os
import time
import urllib.request
from collections.abc import Iterator, Sequence
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import urlencode

from conceptagent.errors import Stopped, one_line
from conceptagent.knowledge.pages import user_agent
from conceptagent.llm.chat import PassingFault
from conceptagent.llm.faults import LONGEST_WAIT, is_loopback, retrying
from conceptagent.store import Store, digest

AT_ONCE, PAUSE, TIMEOUT = 100, 1.0, 70.0

_QUERY = """SELECT ?name ?kind ?links WHERE {
  VALUES ?name { %s }
  ?item rdfs:label ?name; wdt:P31 ?class; wikibase:sitelinks ?links.
  ?class rdfs:label ?kind. FILTER(LANG(?kind) = "en" && !STRSTARTS(?kind, "Wikimedia"))
}"""


def _address() -> str:
    return os.environ.get("CONCEPTAGENT_WIKIDATA_URL") or "https://query.wikidata.org/sparql"


def _ask(names: Sequence[str]) -> dict[str, str]:
    """Of the items with a name, the one that most wikis have a page on."""
    # A JSON string is a SPARQL string, once it has no backslash that could begin \u.
    quoted = (json.dumps(name.replace("\\", " "), ensure_ascii=False) for name in names)
    query = _QUERY % " ".join(f"{text}@{language}" for text in quoted for language in ("en", "mul"))
    headers = {"User-Agent": user_agent(), "Accept": "application/sparql-results+json"}
    request = urllib.request.Request(_address(), urlencode({"query": query}).encode(), headers)
    try:
        with urllib.request.urlopen(request, timeout=TIMEOUT) as reply:
            rows = json.load(reply)["results"]["bindings"]
        found = [(int(r["links"]["value"]), r["name"]["value"], r["kind"]["value"]) for r in rows]
    except HTTPError as error:
        after = error.headers.get("Retry-After", "")
        wait = float(after) if after.isdecimal() else None
        if (error.code == 429 or error.code >= 500) and (wait or 0) <= LONGEST_WAIT:
            raise PassingFault(str(error), wait) from error
        raise Stopped(f"Wikidata refused the query: {error}") from error
    except (OSError, HTTPException, ValueError, LookupError, TypeError) as error:
        raise PassingFault(one_line(repr(error))) from error
    return {name: kind for _, name, kind in sorted(found)}


def kinds(names: Sequence[str], cache: bool = True) -> Iterator[tuple[str, str]]:
    store, missing = Store("wikidata-1") if cache else None, []
    for name in names:
        if (kept := store.get(digest(_address(), name)) if store else None) is None:
            missing.append(name)
        elif kept:
            yield name, kept
    for at in range(0, len(missing), AT_ONCE):
        time.sleep(PAUSE if at and not is_loopback(_address()) else 0)
        try:
            found = retrying()(_ask, missing[at : at + AT_ONCE])
        except PassingFault as fault:
            raise Stopped(f"Wikidata is unreachable: {fault}") from fault
        for name in missing[at : at + AT_ONCE]:
            if store:
                store.put(digest(_address(), name), found.get(name, ""))
            if name in found:
                yield name, found[name]
