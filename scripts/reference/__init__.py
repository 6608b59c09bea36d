"""One module or R script per kind of reference value."""
