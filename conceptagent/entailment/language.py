"""spaCy's English pipeline, and the command that fetches it and WordNet."""

import io
import subprocess
import sys
import tarfile
import urllib.request
from functools import cache
from typing import Any

from conceptagent.entailment import wordnet
from conceptagent.errors import InputError, Stopped, needs, one_line
from conceptagent.store import cache_folder, replacing

SPACY_MODEL = "en_core_web_sm"
WORDNET_URL = "https://wordnetcode.princeton.edu/3.0/WordNet-3.0.tar.gz"
LARGEST_ARCHIVE = 100_000_000


@cache
def pipeline(name: str = SPACY_MODEL) -> Any:
    with needs("graph"):
        import spacy
    try:
        nlp = spacy.load(name, exclude=["ner"])
    except (OSError, AttributeError, ImportError, TypeError) as error:
        other = "" if name == SPACY_MODEL else f" --spacy-model {name}"
        raise InputError(
            f"the spaCy model {name} is not installed. Run: conceptagent graph setup{other}"
        ) from error
    if nlp.lang != "en" or not {"parser", "lemmatizer"} <= {*nlp.pipe_names}:
        raise InputError(f"the spaCy model {name} must be English, with a parser and a lemmatizer")
    return nlp


def set_up(model: str = SPACY_MODEL, url: str = WORDNET_URL) -> None:
    """Fetches only what is missing."""
    with needs("graph"):
        import spacy
    if not wordnet.folder():
        _fetch_wordnet(url)
    if not wordnet.folder():
        raise InputError("CONCEPTAGENT_WORDNET names a folder without WordNet's files: unset it")
    if not spacy.util.is_package(model):
        command = [sys.executable, "-m", "spacy", "download", "--", model]
        if (ran := subprocess.run(command, capture_output=True, text=True)).returncode:
            reason = (ran.stderr.strip() or ran.stdout.strip()).rpartition("\n")[2]
            raise Stopped(f"cannot download the spaCy model {model}: {one_line(reason)}")


def _fetch_wordnet(url: str) -> None:
    try:
        with urllib.request.urlopen(url, timeout=60) as reply:
            packed = io.BytesIO(reply.read(LARGEST_ARCHIVE))
        with tarfile.open(fileobj=packed) as archive:
            members = {one.name.rpartition("/")[2]: one for one in archive if one.isfile()}
            for name in wordnet.FILES:
                file = archive.extractfile(members[name])
                with replacing(cache_folder() / "wordnet" / name) as scratch:
                    scratch.write_bytes(file.read(LARGEST_ARCHIVE) if file else b"")
    except KeyError as error:
        raise Stopped(f"{url} is not a WordNet archive: it has no {error}") from error
    except (OSError, ValueError, EOFError, tarfile.TarError) as error:
        raise Stopped(f"cannot download WordNet from {url}: {one_line(error)}") from error
