"""The floor under a scene that shows only its shadow."""
