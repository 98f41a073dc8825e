"""The roster's rules, with no network: who is in, and which key they end with."""

import itertools
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from live_objects import MusterError, NotAllowed
from live_objects._roster.identity import Identity
from live_objects._roster.invite_code import ALPHABET, new_code, read_code, stretch
from live_objects._roster.membership import Membership, found_team
from live_objects._roster.records import Admit, Issue, Remove, Rename, Revoke, SetRole, write_record
from live_objects._roster.roster import Roster


def issue(issuer, role):
    keys = stretch(new_code(os.urandom(14)), cheaply=True)
    proof = keys.identity.sign(b"invite", issuer.team, b"")
    issuer.record(Issue(keys.identity.key, keys.pre_auth_key, role, proof))
    (name,) = [
        n
        for n, i in issuer.roster.state.invites.items()
        if i.issue.pre_auth_key == keys.pre_auth_key
    ]
    return name, keys.identity


def admit(admitter, invite, newcomer=None):
    newcomer = newcomer or Identity(os.urandom(32))
    proof = invite[1].sign(b"admit", b"", newcomer.key + b"Somebody")
    admitter.record(Admit(newcomer.key, "Somebody", invite[0], proof))
    return Membership(newcomer, admitter.roster, os.urandom)


def meet(*members):
    for _ in range(3):
        for one, other in itertools.permutations(members, 2):
            one.merge(other.roster.records, source=other.me.id)


def team_of(*roles):
    me = Identity(os.urandom(32))
    founder = Membership(me, found_team(me, "Crew", "Founder", os.urandom), os.urandom)
    members = [founder, *(admit(founder, issue(founder, role)) for role in roles)]
    meet(*members)
    return members


def test_members_share_one_key_until_a_removal_changes_it():
    owner, stays, goes = team_of("editor", "editor")
    assert owner.key == stays.key == goes.key
    old = owner.key
    owner.record(Remove(goes.me.id))
    meet(owner, stays, goes)
    assert owner.key == stays.key != old
    assert goes.key is None
    assert not owner.roster.state.invites


def test_concurrent_removals_end_with_a_key_that_neither_side_had():
    left, right, with_left, with_right = team_of("owner", "editor", "editor")
    left.record(Remove(with_right.me.id))
    right.record(Remove(with_left.me.id))
    meet(left, with_left)
    meet(right, with_right)
    leaked = {with_left.key, with_right.key}
    assert leaked == {left.key, right.key}
    meet(left, right)
    assert left.key == right.key
    assert left.key not in leaked
    assert set(left.roster.state.present()) == {left.me.id, right.me.id}


def test_owners_who_remove_each_other_are_both_out():
    left, right, with_left, with_right = team_of("owner", "editor", "editor")
    left.record(Remove(right.me.id))
    right.record(Remove(left.me.id))
    meet(left, with_left)
    meet(right, with_right)
    meet(with_left, with_right)
    assert set(with_left.roster.state.present()) == {with_left.me.id, with_right.me.id}
    assert with_left.key == with_right.key


def test_somebody_invited_across_a_partition_from_a_removal_stays_and_gets_the_key():
    owner, admitter, goes = team_of("editor", "editor")
    owner.record(Remove(goes.me.id))
    newcomer = admit(admitter, issue(admitter, "editor"))
    meet(owner, admitter, newcomer)
    assert newcomer.key == owner.key != goes.key


@pytest.mark.parametrize("ending", ["removal", "revocation"])
def test_an_ended_invite_does_not_work_through_a_member_who_has_not_heard(ending):
    owner, unaware, goes = team_of("editor", "editor")
    invite = issue(owner, "editor")
    in_time = admit(owner, invite)
    meet(owner, unaware)
    owner.record(Remove(goes.me.id) if ending == "removal" else Revoke(invite[0], True))
    too_late = admit(unaware, invite)
    meet(owner, unaware, in_time)
    assert (owner.role(in_time.me.id), owner.role(too_late.me.id)) == ("editor", None)
    assert owner.key == unaware.key != too_late.key


def test_a_member_who_floods_the_roster_can_still_be_removed_everywhere():
    owner, other, vandal = team_of("editor", "viewer")
    base = vandal.roster
    flood = [base.extended(vandal.me, Rename(f"{n:200}")).records[-1] for n in range(450)]
    owner.merge(flood, source=vandal.me.id)
    other.merge(flood[::-1], source=vandal.me.id)
    assert len(owner.roster.records) < len(flood)
    owner.record(Remove(vandal.me.id))
    other.merge(owner.roster.records, source=owner.me.id)
    assert (other.role(vandal.me.id), other.key) == (None, owner.key)


@pytest.mark.parametrize("ousting", ["removed", "demoted"])
def test_an_ousted_editor_cannot_date_an_accomplice_back(ousting):
    owner, unaware, ousted = team_of("editor", "editor")
    owner.record(Remove(ousted.me.id) if ousting == "removed" else SetRole(ousted.me.id, "viewer"))
    accomplice = admit(ousted, issue(ousted, "editor"))
    meet(ousted, unaware)
    meet(owner, unaware)
    assert owner.role(accomplice.me.id) is None
    assert owner.key == unaware.key != accomplice.key


def test_a_removed_owner_is_not_heard_by_those_who_know():
    owner, ousted = team_of("owner")
    owner.record(Remove(ousted.me.id))
    ousted.record(Remove(owner.me.id))
    accomplice = admit(ousted, issue(ousted, "owner"))
    for source in (ousted, accomplice):
        owner.merge(source.roster.records, source=source.me.id)
    assert owner.roster.state.present() == [owner.me.id]


def test_a_removed_member_can_return_with_a_new_invite_only():
    owner, member = team_of("editor")
    old = issue(owner, "editor")
    owner.record(Remove(member.me.id))
    with pytest.raises(NotAllowed):
        admit(owner, old, member.me)
    back = admit(owner, issue(owner, "viewer"), member.me)
    assert (back.role(member.me.id), back.key) == ("viewer", owner.key)


def test_roles_limit_what_a_member_may_record():
    owner, editor, viewer = team_of("editor", "viewer")
    for_owners = issue(owner, "owner")
    meet(owner, editor, viewer)
    forbidden = [
        lambda: issue(editor, "owner"),
        lambda: issue(viewer, "viewer"),
        lambda: editor.record(Remove(viewer.me.id)),
        lambda: viewer.record(SetRole(viewer.me.id, "editor")),
        lambda: editor.record(Revoke(for_owners[0])),
        # Every member can see that the invite exists, but only its holder can use it.
        lambda: admit(viewer, (for_owners[0], viewer.me)),
    ]
    for attempt in forbidden:
        with pytest.raises(NotAllowed):
            attempt()
    owner.record(Revoke(for_owners[0]))
    with pytest.raises(NotAllowed):
        admit(owner, for_owners)


def test_strangers_and_altered_records_change_nothing():
    owner, editor = team_of("editor")
    before = owner.roster
    stranger = write_record(Identity(os.urandom(32)), [before.team], Remove(owner.me.id))
    genuine = before.extended(owner.me, Remove(editor.me.id)).records[-1]
    altered = [genuine[:at] + bytes([genuine[at] ^ 1]) + genuine[at + 1 :] for at in (0, 70, -2)]
    assert before.merged([stranger, *altered, genuine[:-1], b""]) is before
    assert Roster.unpack(before.packed).digest == before.digest


@settings(derandomize=True, max_examples=300, database=None, deadline=None)
@given(st.binary(min_size=14, max_size=14), st.data())
def test_one_or_two_wrong_symbols_are_caught_as_a_typo(random, data):
    letters = list(new_code(random).replace("-", ""))
    for at in data.draw(st.sets(st.integers(0, 15), min_size=1, max_size=2)):
        letters[at] = data.draw(st.sampled_from(ALPHABET.replace(letters[at], "")))
    with pytest.raises(MusterError, match="typo"):
        read_code("".join(letters))


def test_an_invite_ignores_case_spacing_and_lookalikes():
    code = new_code(bytes([0, 1, 1, *range(11, 22)]))
    assert code.startswith("011")
    heard = " oIl" + code[3:].lower().replace("-", " – ") + "\n"
    assert read_code(heard) == read_code(code)
