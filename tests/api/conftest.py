collect_ignore = ["first_manual"]  # its plugins have the names of today's examples
