"""Measuring results on the papers' tasks."""
