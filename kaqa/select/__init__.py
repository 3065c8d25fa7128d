"""From a context to the small part of a graph that fits it."""
