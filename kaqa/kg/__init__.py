"""The stored knowledge graph."""
