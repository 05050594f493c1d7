"""Whether the ranker is well: a probe for load balancers, and a report for people and monitors."""
