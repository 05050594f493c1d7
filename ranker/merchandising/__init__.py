"""What merchandisers do (priors, rules, settings, undo) and what they are told about the ranking."""
