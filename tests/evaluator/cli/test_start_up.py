import subprocess
import sys


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "uav_eval", "--help"]
    log = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "scipy", "numba", "shapely", "pandas", "matplotlib", "torch", "pydantic"}
