"""From words to values: numbers, dates and places, all offline."""
