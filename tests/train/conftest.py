import pytest

from tests.support.datasets import gesture_rows, store


@pytest.fixture(scope="package")
def dataset(tmp_path_factory):
    path = tmp_path_factory.mktemp("stored") / "dataset"
    store(path, gesture_rows())
    return path


@pytest.fixture
def small(dataset, tmp_path):
    """The arguments that train a small model into `tmp_path / out`."""
    settings = tmp_path / "small.yaml"
    mild = "stretch: 0, tilt_degrees: 10, turn_degrees: 20, bone_stretch: 0, min_motion: 1, noise: 0, mixup: 0"
    mild += ", validation: 0.25, hold: 0.1, uneven_speed: 0.1"
    settings.write_text(f"model: {{widths: [16, 16], frames: 8}}\ntraining: {{batch: 10, learning_rate: 2e-2, {mild}}}")

    def arguments(out, *more):
        return "train", dataset, "--out", tmp_path / out, "--config", settings, "--streams", "joint,bone", *more

    return arguments
