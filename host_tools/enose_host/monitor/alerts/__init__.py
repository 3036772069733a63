"""Judging nodes by their rules, and keeping the alerts that follow."""
