"""The model for passages, numbers, dates, places and events."""
