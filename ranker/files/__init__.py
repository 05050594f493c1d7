"""Imports and exports of the ranker's own tables, and the command and admin page that any import runs in."""
