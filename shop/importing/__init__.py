"""Product files: a reader for each format makes drafts, and `saving` brings the catalogue in line with them."""
