"""From a subgraph to sentences."""
