"""edgegcn doctor"""

import json
from dataclasses import asdict

from edgegcn.cli.common import (
    command,
    json_option,
)


@command("doctor", "edgegcn doctor")
@json_option("Print JSON.")
def run(as_json: bool) -> None:
    """List the GPU, driver and back ends, and how to get the missing ones."""
    from tabulate import tabulate

    from edgegcn.bench import machine
    from edgegcn.bench.diagnosis import diagnose

    hardware, versions, findings = machine.hardware(), machine.versions(), diagnose()
    if as_json:
        print(json.dumps({"hardware": hardware, "versions": versions, "parts": [*map(asdict, findings)]}, indent=1))
        return
    gpu = hardware["gpu"]
    print(f"edgegcn {versions['edgegcn']}, Python {versions['python']}, {hardware['system']}")
    print(f"CPU: {hardware['cpu']}, {hardware['cores']} cores")
    print(f"GPU: {gpu['name']} (sm_{gpu['sm']}), driver for {gpu['driver']}" if gpu else "GPU: none", end="\n\n")
    rows = [
        (found.part, "yes" if found.ready else "no", f"{found.detail}\n{found.remedy}".strip()) for found in findings
    ]
    print(tabulate(rows, ("part", "ready", "")))
