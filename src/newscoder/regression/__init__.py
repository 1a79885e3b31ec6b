"""The steps of `regress`: its formula, its data, its result and its page."""
