"""Rating whether a conclusion follows from its premise, and whether it adds something (Heinisch et al. 2022)."""
