"""The checks of `enose doctor`."""
