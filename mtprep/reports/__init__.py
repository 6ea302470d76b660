"""Statistics of a prepared corpus, and their terminal and HTML views."""
