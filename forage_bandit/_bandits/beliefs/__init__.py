"""What is believed of the arms, given the rewards. Nothing here decides where to go."""
