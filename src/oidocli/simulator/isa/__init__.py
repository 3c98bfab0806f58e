"""The ESP32-S3's instructions as tables, which drive the decoder and the assembler macros."""
