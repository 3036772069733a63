"""Methods for dispersion plots. See docs/methods/dms.md."""
