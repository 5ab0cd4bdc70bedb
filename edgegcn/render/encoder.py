"""Writing pictures to a video or a GIF as they come, in constant memory."""

import contextlib
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image

from edgegcn import outputs
from edgegcn.render.destination import is_gif

_MILLISECOND = Fraction(1, 1000)


@contextlib.contextmanager
def encoding(out: Path, size: tuple[int, int], force: bool) -> Iterator[Callable[[float, Image.Image], None]]:
    """Yield a function that adds a picture of `size` at a time in seconds. `out` appears if the block succeeds."""
    codec, pixels, options = ("gif", "pal8", {}) if is_gif(out) else ("h264", "yuv420p", {"preset": "veryfast"})
    with outputs.atomic(out, force) as draft, av.open(f"file:{draft}", "w") as container:
        stream = container.add_stream(codec, 25, options)
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        (encoder.width, encoder.height), encoder.pix_fmt, encoder.time_base = size, pixels, _MILLISECOND

        def add(time: float, picture: Image.Image) -> None:
            frame = _with_palette(picture) if is_gif(out) else av.VideoFrame.from_image(picture)
            frame.pts, frame.time_base = round(time / _MILLISECOND), _MILLISECOND
            container.mux(stream.encode(frame))

        yield add
        container.mux(stream.encode())


def _with_palette(picture: Image.Image) -> av.VideoFrame:
    indexed = picture.quantize(255, Image.Quantize.FASTOCTREE)
    colours = np.array(indexed.getpalette(), np.uint8).reshape(-1, 3)
    palette = np.full((256, 4), 255, np.uint8)  # Alpha first.
    palette[: len(colours), 1:] = colours
    return av.VideoFrame.from_ndarray((np.asarray(indexed), palette), "pal8")
