import subprocess
import sys

import uav_nl2stl


def test_every_public_name_loads():
    assert [getattr(uav_nl2stl, name).__name__ for name in uav_nl2stl.__all__] == uav_nl2stl.__all__
    assert not hasattr(uav_nl2stl, "nothing")


def test_loading_data_needs_no_numerical_library():
    program = "import sys; from uav_nl2stl import load_dataset; print({'numpy', 'numba', 'shapely'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
