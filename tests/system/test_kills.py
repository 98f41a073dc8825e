from tests.system.kills import kill_writers


def test_killed_processes_lose_nothing_that_they_confirmed(tmp_path):
    confirmed, lost = kill_writers(tmp_path, 8)
    assert confirmed
    assert not lost
