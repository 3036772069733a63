"""Where rows come from: the rig and its cycle, or a scanning instrument."""
