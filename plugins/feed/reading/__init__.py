"""Turns what instruments write, in files or line by line, into series.

A file (`logfile`), a pipe or serial port (`stream`) and datagrams (`messages`) differ only in how
much they can see at once. All go through the same stages:

1. Bytes become lines: `plain_text` or `lines`, and `json_lines`.
2. A line loses its dress, such as colours, a log's prefix or a frame: `line_forms`.
3. Its format is told (`formats`), and it is cut into named cells: `layout` and `delimited`;
   `records` and `pairs`; or `nmea`.
4. Some cells give the time: `timing`, `clock`, `dates`.
5. The others become numbers with units, or text: `cells`, `columns`.
6. Columns are judged whole, by `stages`: `sentinels`, `coordinates`, `devices`.

`clean` is a quick way through 2 to 5 for tidy blocks, and `appended` takes a script's rows
through 5. A new habit of some device should be a row in a stage's table. No stage drops or changes
part of a value without telling the `context`.
"""
