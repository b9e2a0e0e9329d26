"""Print each lower bound in pyproject.toml as an exact requirement, so that pip installs it or fails."""

import tomllib
from itertools import chain
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]
del extras["neural"]  # on Linux, PyPI's PyTorch brings several GB of CUDA
for requirement in chain(project["dependencies"], *extras.values()):
    if ">=" in requirement:
        print(requirement.replace(">=", "=="))
