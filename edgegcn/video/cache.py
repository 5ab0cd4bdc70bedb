"""Where pose estimators keep their weights and engines. Unlike the runtime's cache, it outlasts an upgrade."""

import os
from pathlib import Path


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "edgegcn"
