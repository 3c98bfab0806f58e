description: Seeed XIAO ESP32S3 Sense, with its own PDM microphone
flash_mb: 8
pins: clk=42,data=41
gain_db: 12
reserved:
  the camera: [10, 11, 12, 13, 14, 15, 16, 17, 18, 38, 39, 40, 47, 48]
