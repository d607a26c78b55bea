"""What the intake keeps for the Feed page: counts, waiting rows, and the choice of wards."""
