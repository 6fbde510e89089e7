"""Runs `conceptagent batch` on a local Ray instance. Needs the `ray` extra."""

import subprocess
import sys
from pathlib import Path

samples = Path(__file__).with_name("samples.csv")
command = ["conceptagent", "batch", samples, "-o", "-", "--ray", "local"]
subprocess.run([sys.executable, "-m", *command], check=True)
