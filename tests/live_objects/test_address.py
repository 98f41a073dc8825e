import pytest
from hypothesis import given
from hypothesis import strategies as st

from live_objects import Address, MusterError


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("mqtt://broker/a/#", ("broker", "/a/#", "", "")),
        ("mqtt://broker/users/a@b.org/x", ("broker", "/users/a@b.org/x", "", "")),
        ("mqtt://10.0.0.1:1883/a@b", ("10.0.0.1:1883", "/a@b", "", "")),
        ("mqtt://me:pw@10.0.0.1/a@b", ("10.0.0.1", "/a@b", "me", "pw")),
        ("mqtt://me@b.org:p@ss@broker/a", ("broker", "/a", "me@b.org", "p@ss")),
        ("rtsp://me:a/b?c#d@camera/live?x=1", ("camera", "/live?x=1", "me", "a/b?c#d")),
        ("rtsp://me:a%2Fb%@[::1]:8554", ("[::1]:8554", "", "me", "a/b%")),
    ],
)
def test_the_login_ends_where_the_host_starts(text, parts):
    address = Address.parse(text, "FORM")
    assert (address.place, address.path, address.name, address.password) == parts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mqtt://me:secret@broker/a@b", "two ways"),
        ("mqtt://me:12/secret@broker/a", "two ways"),
        ("rtsp://me:secret/live", "FORM"),
        ("rtsp://me:secret@camera:99999/live", "FORM"),
        ("rtsp://me:12/secret@/live", "two ways"),
    ],
)
def test_a_doubtful_address_is_refused_without_repeating_it(text, message):
    with pytest.raises(MusterError, match=message) as refusal:
        Address.parse(text, "FORM")
    assert "secret" not in str(refusal.value)


@given(st.text("a1/?#@:[ +"))
def test_any_password_is_read_whole_before_a_numeric_host(password):
    address = Address.parse(f"rtsp://me:{password}@10.0.0.1/live", "FORM")
    assert (address.host, address.password) == ("10.0.0.1", password)
