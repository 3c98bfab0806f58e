description: English, 8-bit, with a language model
extends: int8
quantize:  # these two make room for the language model within 15.0 MB
  front_end_rank: 96
  position_reach: 32
language_model:
  file: english
  output_bits: 4  # these two make room for the lexicon
  recurrent_bits: 4
measured:
  size_bytes: 14975441
  wer_test_clean: 3.39
  wer_test_other: 7.14
  rtf: 0.32
paper:
  size_bytes: 15300000
  wer_test_clean: 3.33
  wer_test_other: 7.15
  rtf: 1.97
