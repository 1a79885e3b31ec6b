"""Sheets as a way into and out of a study's records. All guessing happens here, once."""
