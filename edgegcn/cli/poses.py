"""edgegcn poses"""

import contextlib
import sys
from pathlib import Path

import click

from edgegcn.cli.common import PATH, command, force_option, note, pose_option
from edgegcn.cli.stopping import Stopping


@command("poses", "edgegcn poses video.mp4 --out poses.jsonl", "edgegcn poses rtsp://camera/stream --pose rtmo-s.onnx")
@click.argument("video")
@click.option("--out", type=PATH, metavar="FILE", help="The JSON Lines to write (default: standard output).")
@force_option("FILE")
@pose_option
def run(video: str, out: Path | None, force: bool) -> None:
    """Find the people in a video, and write their poses.

    VIDEO is a file, a camera such as /dev/video0, or a URL. Poses have COCO's 17 joints, as x, y and a confidence.
    """
    from edgegcn import outputs
    from edgegcn.data.readers.video import as_json_line, read_shots

    interrupted, written = False, False
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(stack.enter_context(outputs.atomic(out, force)).open("w")) if out else sys.stdout
        try:
            with Stopping() as stopping, contextlib.closing(read_shots(video)) as shots:
                for shot in stopping.between(shots):
                    print(as_json_line(shot), file=file, flush=True)
                    written = True
        except KeyboardInterrupt:  # The usual way to stop a camera, so what it gave is kept.
            if not written:
                raise
            interrupted = True
    if out:
        note(f"wrote {out}")
    if interrupted:
        raise KeyboardInterrupt
