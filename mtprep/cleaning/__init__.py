"""A reason for each dropped pair: a file for each rule, listed in `rules`."""
