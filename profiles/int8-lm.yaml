description: English, 8-bit, with a language model
extends: int8
language_model:
  file: english
paper:
  size_bytes: 15300000
  wer_test_clean: 3.33
  wer_test_other: 7.15
  rtf: 1.97
