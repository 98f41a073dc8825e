import pytest


@pytest.fixture(autouse=True)
def _no_battery(monkeypatch):
    """Or the laptop that runs the tests would put its own charge into every member's attributes."""
    monkeypatch.setattr("plugins.alert.battery._percent", lambda: None)
