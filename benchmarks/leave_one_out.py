"""Score events on each subject's recordings, with the others learnt: python -m benchmarks.leave_one_out ACTIONS.csv OUT

Further options go to `edgegcn data convert`. A fold whose model is already in OUT is not trained again.
"""

import argparse
import csv
import statistics
import subprocess
import sys
from collections import Counter
from pathlib import Path

from edgegcn.evaluate.live import LiveEvaluation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("out", type=Path)
    arguments, more = parser.parse_known_args()
    reports, command = [], [sys.executable, "-m", "edgegcn"]
    for subject in sorted({row["subject"] for row in csv.DictReader(arguments.table.read_text().splitlines())}):
        dataset, run = arguments.out / f"{subject}.dataset", arguments.out / subject
        if not (run / "model.safetensors").exists():
            convert = ["data", "convert", arguments.table, "--test-subjects", subject, "--force", *more]
            subprocess.run([*command, *convert, "--out", dataset], check=True)
            subprocess.run([*command, "train", dataset, "--preset", "lite", "--out", run], check=True)
        reports.append(report := LiveEvaluation().run(run / "model.safetensors", dataset))
        print(f"subject {subject}: F1 {report.f1:.3f}")
    outcomes = [outcome for report in reports for outcome in report.outcomes]
    tight = sum((report.tight_f1 or 0) * len(report.outcomes) for report in reports) / len(outcomes)
    print(f"F1 {sum(one.matched for one in outcomes) / len(outcomes):.3f}, and {tight:.3f} at an overlap of 0.5")
    print(f"{sum(one.source == 'event' and not one.matched for one in outcomes)} false alarms")
    actions = [one for one in outcomes if one.source == "action"]
    print(f"median delay {statistics.median(one.delay for one in actions if one.delay is not None):.2f} s")
    for label, count in Counter(one.label for one in actions).items():
        print(f"{label}: {sum(one.matched for one in actions if one.label == label)} of {count}")


if __name__ == "__main__":
    main()
