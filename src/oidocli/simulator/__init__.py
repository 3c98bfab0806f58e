"""Runs the engine's ESP32-S3 machine code on this computer, and estimates its cycles."""
