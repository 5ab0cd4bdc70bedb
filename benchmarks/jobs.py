"""Commands that run within one time limit. Each has a process and a log of its own, so a fault costs only itself."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PASSED, OUT_OF_TIME = "passed", "out of time"
Command = Sequence[object]


class Jobs:
    def __init__(self, logs: Path, seconds: float) -> None:
        self.outcomes: dict[str, str] = {}
        self._logs, self._deadline = logs, time.monotonic() + seconds
        logs.mkdir(parents=True, exist_ok=True)

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def run(self, name: str, command: Command, seconds: float, **environment: str) -> str:
        """Return what it printed, even if it failed or was cut short."""
        start, seconds = time.monotonic(), min(seconds, self.seconds_left)
        self.outcomes[name] = OUT_OF_TIME
        if seconds <= 0:
            return ""
        output, errors = self._logs / f"{name}.out", self._logs / f"{name}.err"
        with output.open("w") as stdout, errors.open("w") as stderr:
            job = subprocess.Popen(
                list(map(str, command)),
                cwd=Path(__file__).parents[1],
                env=os.environ | {"PYTHONUNBUFFERED": "1"} | environment,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.outcomes[name] = f"failed: see {errors} and .out" if job.wait(seconds) else PASSED
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)  # Its workers too, or they would disturb the next timing.
            job.wait()
        print(f"{name}: {self.outcomes[name]} ({time.monotonic() - start:.0f} s)", flush=True)
        return output.read_text()

    def run_together(self, commands: Mapping[str, Command], seconds: float) -> dict[str, str]:
        """For work that is not timed. Returns what each printed."""
        with ThreadPoolExecutor(len(commands) or 1) as pool:
            printed = pool.map(lambda name: self.run(name, commands[name], seconds, OMP_NUM_THREADS="2"), commands)
            return dict(zip(commands, printed, strict=True))
