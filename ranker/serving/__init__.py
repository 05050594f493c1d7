"""From the published snapshot to a page of products, in memory."""
