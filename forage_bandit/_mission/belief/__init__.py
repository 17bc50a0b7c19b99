"""What is believed of the field, as derived from the evidence."""
