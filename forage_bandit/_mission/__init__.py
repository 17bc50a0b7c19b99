"""The forager as a state machine: no clock, thread or I/O. Times are in seconds."""
