"""The recogniser of the 2004 paper, as printed."""
