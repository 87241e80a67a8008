"""Carries out what is due, and decides nothing."""
