"""Reads the marts, finds what needs attention, and presents it as a page or as text."""
