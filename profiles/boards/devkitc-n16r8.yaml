description: ESP32-S3-DevKitC-1 N16R8, with an INMP441 on three wires
flash_mb: 16
pins: sck=5,ws=4,sd=6
gain_db: 18
