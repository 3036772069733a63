"""The guided recording of `enose record`."""
