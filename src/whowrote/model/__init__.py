"""A fitted method with its labels, calibration and card."""
