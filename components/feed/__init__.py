"""The Feed page."""
