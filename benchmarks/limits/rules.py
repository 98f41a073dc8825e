"""Rules, formulas, alerts and claims."""

import re

from benchmarks.limits.trial import Trial, each, sets, wide

WEEK_S = 7 * 86_400


def probe(team):
    feed = team.create("feed", "Probe")
    feed.append({"x": 1})
    return feed


def define(derived, formula):
    return derived.define(formula, probe(derived.team))


async def chain(derived, n):
    """Feed it through n objects in a row."""
    source = probe(derived.team)
    for number in range(n - 1):
        source, earlier = derived.team.create("derived", f"Step {number}"), source
        await source.define("x", earlier, channel="x")
    await derived.define(f"x * {n}", source)


def number_in_formula(derived):
    return int(re.search(r"\d+", derived.formula)[0])


async def silence(rule, seconds):
    await rule.when_silent(probe(rule.team), seconds)
    rule.message = str(seconds)


def sent(measure):
    return lambda alerts: max((measure(alert) for alert in alerts.alerts), default=0)


def selector(n):
    return f'name = "{wide(n - 9)}"'


# fmt: off
TRIALS = [
    Trial("formula.length", "derived", 500, "500", lambda n: "x +".ljust(n - 1) + "1", define,
          lambda o: len(o.formula), few=5),
    Trial("formula.depth", "derived", 32, "32 operations", lambda n: "-" * n + "x", define,
          lambda o: o.formula.count("-"), far=499),
    Trial("formula.window", "derived", WEEK_S, "a week", lambda n: f"mean(x, {n}s)", define,
          number_in_formula),
    Trial("formula.inputs", "derived", 64, "64 objects", int, chain, number_in_formula),
    Trial("rule.time", "rule", WEEK_S, "a week", int, silence, lambda o: int(o.message)),
    Trial("rule.message", "rule", 200, "200", wide, sets("message"), lambda o: len(o.message)),
    Trial("alert.text", "alert", 500, "500", wide, lambda o, text: o.send(text),
          sent(lambda alert: len(alert.text))),
    Trial("alert.topic", "alert", 60, "60", wide, lambda o, text: o.send("Fire", topic=text),
          sent(lambda alert: len(alert.terms.topic))),
    Trial("alert.lifetime", "alert", WEEK_S, "a week", int,
          lambda o, seconds: o.send("Fire", lifetime_s=seconds),
          sent(lambda alert: alert.terms.lifetime_s)),
    Trial("alert.selector", "alert", 500, "500", selector, lambda o, to: o.send("Fire", to=to),
          sent(lambda alert: len(alert.terms.to)), few=10),
    Trial("alert.selector-depth", "alert", 20, "20 deep", lambda n: "not " * n + "unit = 1",
          lambda o, to: o.send("Fire", to=to), sent(lambda alert: alert.terms.to.count("not")),
          far=120),
    Trial("alert.rate", "alert", 20, "20 alerts a minute", lambda n: range(n, 2 * n),
          each(lambda o, n: o.send(f"Fire {n}")), lambda o: len(o.alerts), few=0),
    Trial("alert.sources", "alert", 64, "64 objects", range,
          each(lambda o, n: o.wire(o.team.create("chat", f"Chat {n}"))), lambda o: len(o.wires),
          few=0),
    Trial("claim.items", "claim", 200, "200 items",
          lambda n: [f"{at:06}{wide(114)}" for at in range(n)],
          lambda o, names: o.add(*names), lambda o: len(o.items)),
    Trial("claim.name", "claim", 120, "120", wide, lambda o, name: (o.add(name), o.take(name))[1],
          lambda o: sum(len(item.name) for item in o.items if item.holder)),
]
