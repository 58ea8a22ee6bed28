"""Measures Recall beside its peers. Run `python3 -m bench --help` from the repository root."""
