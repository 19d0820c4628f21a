"""To and from learning management systems: their downloads in, their grade sheets out."""
