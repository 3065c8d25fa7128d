"""Adapters for other tools. Each needs its own extra."""
