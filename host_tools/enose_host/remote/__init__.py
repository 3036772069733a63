"""Reaching a running node through its broker."""
