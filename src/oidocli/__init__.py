"""Open-vocabulary speech recognition for the ESP32-S3."""
