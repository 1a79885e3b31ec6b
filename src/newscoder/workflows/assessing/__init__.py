"""From predictions for coded documents to the report that `train`, `evaluate` and `compare` share."""
