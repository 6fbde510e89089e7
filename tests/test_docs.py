import re
import subprocess
import sys

import pytest
import typer
from files import ROOT

from conceptagent.cli import app

NEED_EXTRAS = {"chain.py", "frames.py", "gifts.py", "mcp_client.py", "ray_batch.py"}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(path.name, marks=[pytest.mark.extra] * (path.name in NEED_EXTRAS))
        for path in sorted((ROOT / "examples").glob("*.py"))
    ],
)
def test_examples_run(name, chat):
    args = ["openai:m", chat.url, "reader"] if name == "with_llm.py" else []
    ran = subprocess.run([sys.executable, ROOT / "examples" / name, *args], capture_output=True)
    assert (ran.returncode, bool(ran.stdout)) == (0, True), ran.stderr


def options(command):
    own = {name for param in command.params for name in param.opts if name.startswith("--")}
    return own.union(*map(options, getattr(command, "commands", {}).values()))


def test_every_option_is_documented():
    docs = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))
    assert options(typer.main.get_command(app)) <= set(re.findall(r"--[a-z-]+", docs))


@pytest.mark.parametrize(
    ("module", "extra", "args"),
    [
        ("mcp.server", "mcp", ["mcp"]),
        ("spacy", "graph", ["graph", "setup"]),
        ("torch", "torch", ["solve", "[entity] sang", "--model", "local:x", "--method", "cot"]),
    ],
)
def test_a_missing_extra_gives_the_install_command(cli, monkeypatch, module, extra, args):
    monkeypatch.setitem(sys.modules, module, None)
    ran = cli(*args)
    assert (ran.code, f'pip install ".[{extra}]"' in ran.err) == (2, True)
