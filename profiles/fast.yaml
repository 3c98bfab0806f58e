description: English, 8-bit weights, a cheaper front end
extends: int8
quantize:
  front_end_rank: 48
