"""Hands runs to other machines, and does them there."""
