"""`regress --series`: counts of coded items, set against an outside series."""
