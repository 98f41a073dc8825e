from contextlib import ExitStack

import pytest

from tests.support.lan import Lan, can_make_namespaces
from tests.support.processes import Laptop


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
