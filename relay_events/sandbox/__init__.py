"""Runs programs that Relay does not trust: deadlines, process trees and the sandbox."""
