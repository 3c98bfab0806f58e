description: English, 4-bit, with a language model
extends: int4
quantize:
  position_reach: 32
language_model:
  file: english
  output_bits: 4
  recurrent_bits: 4
hotword_strength: 1.5  # as in int8-lm
measured:
  size_bytes: 8995089
  wer_test_clean: 3.41
  wer_test_other: 7.55
  rtf: 0.27
paper:
  size_bytes: 9600000
  wer_test_clean: 3.78
  wer_test_other: 8.43
  rtf: 1.76
