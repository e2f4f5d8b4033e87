"""Candidates that compute: unit conversions, ages, durations, differences, ratios, densities, sums and means."""
