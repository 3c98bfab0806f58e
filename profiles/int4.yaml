description: English, 4-bit weights, for boards with 8 MB of flash
extends: int8
quantize:
  weight_bits: 4
