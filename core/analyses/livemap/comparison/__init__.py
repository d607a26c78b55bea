"""Two groups of patients, such as a trial's arms, compared on the live map."""
