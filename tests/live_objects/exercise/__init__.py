"""A crew at work with feeds, rules, alerts and a table, while all that can go wrong does.

`world` deals the mishaps and knows the true time. Each other module plays one kind of user, keeps
its own account of what it did, and holds what the laptops show against that.
"""
