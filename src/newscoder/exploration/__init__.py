"""Themes, phrases and similar texts, for finding ideas before there is a codebook."""
