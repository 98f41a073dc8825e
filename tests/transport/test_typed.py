"""Typed names: one look-up each, few addresses kept, and nothing left once forgotten."""

from queue import SimpleQueue

from transport.sockets import typed

NAME = ("office.example", 7)


def test_a_name_is_looked_up_once_and_forgotten_with_all_that_it_stood_for(monkeypatch):
    look_ups, tried = SimpleQueue(), set()
    monkeypatch.setattr(typed, "look_up", lambda *arguments: look_ups.put(arguments))
    addresses = typed.TypedAddresses(tried.add, tried.discard)
    assert not addresses.add(NAME, may_look_up=False)
    for each in (NAME, NAME, ("10.0.0.19", 7)):
        assert addresses.add(each, may_look_up=True)
    _, stop, found = look_ups.get(timeout=30)
    for day in range(20):
        found((f"10.0.0.{day}", 7))
    assert tried == {(f"10.0.0.{day}", 7) for day in range(12, 20)}
    addresses.forget(NAME)
    found(("10.0.0.20", 7))
    assert tried == {("10.0.0.19", 7)}
    assert stop.is_set()
    assert look_ups.empty()
