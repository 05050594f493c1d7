"""From the event log to counts, posteriors and a published snapshot."""
