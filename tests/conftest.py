import asyncio
import gc
import logging
import os
import sys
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


@pytest.fixture(scope="session")
def java():
    """Variables that make a command use this process's Java, if no `spark` session is open.

    Over half the cost of a small analysis is loading and compiling Spark, so tests do it once.
    """
    from pyspark import SparkContext

    from spark_export import launch

    with launch.spark_session(launch.configuration("local[2]", small=True)):
        gateway = SparkContext._gateway.gateway_parameters
    return {"PYSPARK_GATEWAY_PORT": str(gateway.port), "PYSPARK_GATEWAY_SECRET": gateway.auth_token}


@pytest.fixture
async def qt_loop(qapp, monkeypatch):
    """Keeps Qt's events flowing while an async test awaits."""
    from PySide6.QtCore import QEvent

    # pytest-qt would deliver events between a test's phases, while no asyncio loop is running.
    monkeypatch.setattr("pytestqt.plugin._process_events", lambda: None)

    def process():
        qapp.processEvents()
        qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def pump():
        nonlocal timer
        timer = loop.call_later(0.002, pump)
        process()

    loop = asyncio.get_running_loop()
    timer = loop.call_soon(pump)
    yield qapp
    timer.cancel()
    process()


@pytest.fixture(autouse=True)
def _no_unexpected_errors(request, caplog):
    """Callbacks and tasks log their failures and go on, which must not pass a test unnoticed."""
    yield
    if not request.node.get_closest_marker("logs_errors"):
        errors = [each for each in caplog.get_records("call") if each.levelno >= logging.ERROR]
        assert not errors, "\n".join(map(logging.Formatter().format, errors))


def pytest_collection_finish():
    gc.freeze()  # so that the collections below have little to walk


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Free a test's Qt objects on their own thread, before a later test's worker happens to."""
    try:
        return (yield)
    finally:
        if "qapp" in item.fixturenames:
            gc.collect()


def pytest_sessionfinish():
    """PySide crashes at exit if a test has left Python's own data on the clipboard."""
    widgets = sys.modules.get("PySide6.QtWidgets")
    if widgets and widgets.QApplication.instance():
        from ui.launch import release_clipboard

        release_clipboard()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """In parallel, tests that share costly fixtures stay together, and the slowest start first."""
    slow = ["spark_export", "system", "video", "app"]
    for item in items:
        shared = f"{item.path.parent.name}-{item.path.stem}"
        if item.get_closest_marker("known_keys"):
            shared = "known keys"
        if "java" in item.fixturenames:
            shared = "java"
            item.add_marker(pytest.mark.timeout(900))  # whichever comes first pays for the rest
        item.add_marker(pytest.mark.xdist_group(shared))
    items.sort(key=lambda item: [*slow, item.path.parent.name].index(item.path.parent.name))
