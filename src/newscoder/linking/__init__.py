"""`events`: from the reports in articles to a list of distinct events."""
