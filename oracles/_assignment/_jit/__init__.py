"""Loops that run as Python until compiling them pays, and as machine code from then on."""
