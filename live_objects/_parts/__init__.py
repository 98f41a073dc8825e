"""The fields that a type is made of, one for each guarantee."""
