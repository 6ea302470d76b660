#!/usr/bin/env python3
"""Report on lengths. The same as `mtprep stats`; run it with --help."""

import sys

from mtprep.cli import main

main(["stats", *sys.argv[1:]])
