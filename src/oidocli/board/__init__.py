"""Boards, real and virtual: building the firmware, flashing, and talking over the serial port."""
