"""Ricochet's plan: which packets are XORed together, and who gets the result.

A group is a set of neighbours (as bits), and every packet received in it should go into repairs
for `c` of them. Neighbours that share exactly the same groups form a region, to which group A
owes the share c·|R|/|A|. A region is paid from the bin of all its groups as far as the smallest
debt goes, then from the bin of the groups still owing, and so on. So each repair mixes as many
groups as it can, and fills as early as it can.
"""

from collections.abc import Collection

Plan = dict[frozenset[int], list[tuple[list[int], float]]]
"""For each bin's groups: the slots of each region, and how many targets to draw from it."""


def plan_bins(groups: Collection[int], targets: float) -> Plan:
    everyone = 0
    for group in groups:
        everyone |= group
    regions: dict[frozenset[int], list[int]] = {}
    for slot in range(everyone.bit_length()):
        if shared := frozenset(group for group in groups if group >> slot & 1):
            regions.setdefault(shared, []).append(slot)

    plan: Plan = {}
    for shared, slots in regions.items():
        owed = {group: len(slots) * min(1.0, targets / group.bit_count()) for group in shared}
        while owed:
            share = min(owed.values())
            plan.setdefault(frozenset(owed), []).append((slots, share))
            owed = {group: debt - share for group, debt in owed.items() if debt - share > 1e-9}
    return plan
