version: "0.1.0"
description: Open-vocabulary speech recognition for the ESP32-S3
license: Apache-2.0
targets:
  - esp32s3
dependencies:
  idf: ">=5.4"
