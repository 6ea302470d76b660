#!/usr/bin/env python3
"""Build a vocabulary. The same as `mtprep vocab`; run it with --help."""

import sys

from mtprep.cli import main

main(["vocab", *sys.argv[1:]])
