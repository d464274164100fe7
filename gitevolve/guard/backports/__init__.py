"""Fixes between branches: which ones a branch lacks, and which ones a cherry-pick leaves behind."""
