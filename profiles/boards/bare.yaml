description: Any board, with no microphone
flash_mb: 16
pins: ""
gain_db: 18
