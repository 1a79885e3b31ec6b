"""The steps and the result of `merge`."""
