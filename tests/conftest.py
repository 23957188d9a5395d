import pytest
from hypothesis import HealthCheck, settings

import rankknn_lite as rk
from rankknn_lite.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_progress(monkeypatch):
    """Progress depends on the clock, and no test's output may."""
    monkeypatch.setenv("TQDM_DISABLE", "1")


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def population():
    return rk.simulate(80, 40, p=0.7, temperature=0.4, rng=0)
