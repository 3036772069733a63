"""Running a node on this computer."""
