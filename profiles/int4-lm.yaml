description: English, 4-bit, with a language model
extends: int4
quantize:
  position_reach: 32
language_model:
  file: english
  output_bits: 4
  weight: 0.45  # these five leave the lexicon out, and suit the GRU alone
  prior: 0.25
  bonus: -0.5
  word_weight: 0
  pair_penalty: 0
measured:
  size_bytes: 8756113
  wer_test_clean: 3.56
  wer_test_other: 7.66
  rtf: 0.29
paper:
  size_bytes: 9600000
  wer_test_clean: 3.78
  wer_test_other: 8.43
  rtf: 1.76
