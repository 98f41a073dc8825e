import subprocess


def snoop(lan):
    """Make the switch send each multicast group only to the hosts that joined it."""
    bridge = f"ip -n {lan.switch} link set br0 type bridge"
    # In hundredths of a second: how long it floods while it learns, and after a host leaves.
    timing = "mcast_query_response_interval 100 mcast_last_member_interval 10"
    for settings in (f"mcast_snooping 1 {timing}", "mcast_querier 1"):
        subprocess.run(f"{bridge} {settings}".split(), check=True)
