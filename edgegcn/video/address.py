"""Telling a video file, a camera and a URL from a pose file, and naming them without their secrets."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

SUFFIXES = (
    *(".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".3gp"),
    *(".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".h264", ".h265", ".mjpeg"),
)
LOGIN_VARIABLE = "EDGEGCN_CAMERA_LOGIN"
_URL = re.compile(r"([a-z][a-z0-9+]*)://(.*)", re.IGNORECASE | re.DOTALL)


def is_url(source: str | Path) -> bool:
    return _URL.match(str(source)) is not None


def is_camera(source: str | Path) -> bool:
    return str(source).startswith(("/dev/video", "/dev/v4l/"))


def is_video(source: str | Path) -> bool:
    """Whether `source` names a video file, a camera or a URL."""
    is_file = Path(source).suffix.lower() in SUFFIXES and not os.path.isdir(source)  # noqa: PTH112 (never raises)
    return is_url(source) or is_camera(source) or is_file


def safe_name(source: str | Path) -> str:
    """`source` as messages show it. A URL keeps only its host, since some cameras take the password in the path."""
    if not (url := _URL.match(str(source))):
        return str(source)
    login, _, rest = url[2].rpartition("@")
    host = re.split("[/?#]", rest)[0]
    # An unescaped password can look like a host, so a URL that is not well formed shows none.
    is_clear = not re.search("[/?#]", login) and re.fullmatch(r"([\w.-]+|\[[\w:.%]+\])(:\d+)?", host)
    return f"{url[1]}://{host if is_clear else '...'}"


def without_secrets(text: str, words: Iterable[str]) -> str:
    """`text` with each URL among `words` shortened to its safe name, even where it was taken for a path."""
    for url in filter(is_url, words):
        for spelling in (url, str(Path(url))):
            text = text.replace(spelling, safe_name(url))
    return text


def with_login(url: str) -> str:
    """Add the user and password from the environment, where other users cannot list them, to a URL that has none."""
    if "@" in url or not (login := os.environ.get(LOGIN_VARIABLE)):
        return url
    return url.replace("://", f"://{':'.join(quote(part, safe='') for part in login.split(':', 1))}@", 1)
