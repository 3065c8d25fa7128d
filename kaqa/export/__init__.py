"""Subgraphs and answers as files and pictures."""
