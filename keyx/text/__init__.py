"""From raw text to candidate phrases."""
