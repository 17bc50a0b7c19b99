"""The simulator's nodes. The forager imports none of this."""
