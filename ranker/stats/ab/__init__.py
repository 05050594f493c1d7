"""Statistics for A/B experiments. Variants are numbered from 0, and variant 0 is the baseline."""
