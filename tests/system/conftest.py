from contextlib import ExitStack

import pytest

from tests.support.lan import Lan, can_make_namespaces
from tests.support.processes import Laptop
from tests.ui.desktop.rig import LAPTOP, Screen


@pytest.fixture
def hosts(tmp_path):
    """Makes a LAN of namespaces with a laptop on each host: `lan, laptops = hosts(3)`."""
    if not can_make_namespaces():
        pytest.skip("network namespaces need root, iproute2, nftables and ethtool")
    with ExitStack() as stack:

        def make(count):
            lan = stack.enter_context(Lan(count))
            laptops = [Laptop(tmp_path / f"host{host}", lan.prefix(host)) for host in lan.hosts]
            return lan, [stack.enter_context(laptop) for laptop in laptops]

        yield make


@pytest.fixture
def sit_down(tmp_path):
    """Opens a laptop's window on a screen of its own."""
    with ExitStack() as stack, (tmp_path / "errors").open("w+") as errors:

        def sit_down(laptop, **options):
            screen = stack.enter_context(Screen(LAPTOP))
            return screen.window(laptop.home, prefix=laptop.prefix, stderr=errors, **options)

        yield sit_down
        errors.seek(0)
        assert "Traceback" not in errors.read()
