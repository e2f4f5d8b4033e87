"""Training data, network and calibration of the parser."""
