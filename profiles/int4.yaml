description: English, 4-bit weights, for boards with 8 MB of flash
extends: int8
quantize:
  weight_bits: 4
measured:
  size_bytes: 7786513
  wer_test_clean: 3.93
  wer_test_other: 8.79
  rtf: 0.23
paper:
  size_bytes: 8300000
  wer_test_clean: 4.61
  wer_test_other: 9.98
  note: After 8,000 steps of training.
