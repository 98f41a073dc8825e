"""The hand-over record: a team at one moment, as a signed folder of web pages and data."""
