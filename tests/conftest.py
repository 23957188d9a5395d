import re

import pytest
import scipy.linalg  # noqa: F401  (it brings a BLAS of its own, which must be loaded to be limited)
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

import rankknn_lite as rk
from rankknn_lite import report
from rankknn_lite._support.home import HOME
from rankknn_lite.cli import main
from rankknn_lite.runner import catalog  # it imports nbformat seconds sooner than we could

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    """Tests run side by side, where idle BLAS threads would spin and take the others' time."""
    with pytest.MonkeyPatch.context() as patch, threadpool_limits(1, user_api="blas"):
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        yield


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


@pytest.fixture
def lesson(monkeypatch):
    """Run a notebook's code in this process, without pictures, and return each claim's verdict."""
    monkeypatch.setattr(report, "render", lambda *arguments: b"")
    monkeypatch.setattr(report, "display", lambda *arguments, **options: None)

    def run(number, quick=True, replace=None, solutions=False, **parameters):
        (path,) = (HOME / "notebooks").glob(f"{number}-*.ipynb")
        notebook = catalog.load(path)
        sources = []
        given = (dict(notebook.metadata.quick_profile) if quick else {}) | parameters
        for cell in notebook.cells:
            tags = cell.metadata.get("tags", [])
            if cell.cell_type == "code" and "sliders" not in tags:
                sources.append(cell.source)
            if "parameters" in tags:
                sources += [f"{name} = {value!r}" for name, value in given.items()]
            if "solution" in tags and solutions:
                sources += re.findall(r"```python\n(.*?)```", cell.source, re.S)
        code = "\n".join(sources)
        for old, new in (replace or {}).items():
            assert old in code
            code = code.replace(old, new)
        names = {"display": print, "__name__": "lesson"}
        exec(compile(code, path.name, "exec"), names)
        return {claim["claim"]: claim["verdict"] for claim in names["report"].record["claims"]}

    return run
