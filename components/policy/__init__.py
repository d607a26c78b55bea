"""The Policy page's figures and words."""
