"""The steps of `sample`."""
