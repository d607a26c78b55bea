"""The early warning: its words, its panel on the patient page, and its evidence."""
