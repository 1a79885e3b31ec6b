"""The steps, the result and the page of `estimate`."""
