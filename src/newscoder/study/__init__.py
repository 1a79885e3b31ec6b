"""The records of a study, and the policies by which every job reads them."""
