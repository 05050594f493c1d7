"""The host's products, and the copy that the ranker keeps of them."""
