import shutil
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest
from traitlets.config import Config

FOLDER = Path(__file__).parents[2] / "notebooks"
NOTEBOOKS = sorted(path.name for path in FOLDER.glob("*.ipynb"))


def outputs_of(book):
    return [output for cell in book.cells for output in cell.get("outputs", ())]


@pytest.fixture
def kernel(tmp_path_factory):
    """Over TCP, another test may take a port between Jupyter's choosing it and the kernel's use."""
    sockets = tmp_path_factory.mktemp("ipc") / "kernel"
    return Config(KernelManager={"transport": "ipc", "ip": str(sockets)})


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_runs_on_the_users_store_or_else_on_the_demos(name, demo_home, environ, kernel):
    environ.pop("MPLBACKEND", None)  # Importing Streamlit, as other tests do, sets it.
    own = name != NOTEBOOKS[-1]
    if own:
        environ["SKILLSTREAM_HOME"] = str(demo_home)
    else:
        shutil.copytree(demo_home, Path(environ["SKILLSTREAM_HOME"], "demo"), symlinks=True)
    book = nbformat.read(FOLDER / name, 4)
    resources = {"metadata": {"path": FOLDER}}
    nbclient.NotebookClient(book, config=kernel, resources=resources).execute(env=environ)
    outputs = outputs_of(book)
    assert ("your workspace" if own else "simulated fleet") in outputs[0].text
    assert sum("image/png" in output.get("data", ()) for output in outputs) >= 2
    assert not [output.text for output in outputs if output.get("name") == "stderr"]


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_is_committed_with_small_outputs(name):
    assert outputs_of(nbformat.read(FOLDER / name, 4))
    assert (FOLDER / name).stat().st_size < 200_000


def test_one_command_copies_the_notebooks_and_hands_over_to_jupyterlab(tmp_path):
    (tmp_path / NOTEBOOKS[0]).write_text("mine")
    command = [sys.executable, "-m", "skillstream", "notebooks", "--folder", tmp_path, "--version"]
    version = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert version.startswith("4.")
    assert sorted(path.name for path in tmp_path.iterdir()) == [*NOTEBOOKS, "plots.mplstyle"]
    assert (tmp_path / NOTEBOOKS[0]).read_text() == "mine"
