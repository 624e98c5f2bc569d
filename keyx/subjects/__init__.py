"""Suggestions from a repository's own vocabulary: the labels of similar records."""
