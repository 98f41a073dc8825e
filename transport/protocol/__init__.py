"""The protocol, with no I/O: datagrams and the time go in; datagrams, events and a deadline out."""
