"""Did the known author write this? Impostors and the grammar ratio, calibrated on a reference corpus."""
