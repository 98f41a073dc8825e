import os
from pathlib import Path

import pytest

# No test may reach the machine's real network, display or profile.
os.environ["MUSTER_INTERFACES"] = "lo"
os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"


@pytest.fixture(autouse=True)
def _private_profile(tmp_path, monkeypatch):
    monkeypatch.setenv("MUSTER_HOME", str(tmp_path / "default-profile"))


@pytest.fixture(scope="session")
def corpus():
    """The folder of real public files."""
    folder = os.environ.get("MUSTER_CORPUS")
    if not folder:
        pytest.skip("MUSTER_CORPUS is not set")
    return Path(folder)
