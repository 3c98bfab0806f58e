description: English, 8-bit, with a language model
extends: int8
quantize:  # these two make room for the language model within 15.0 MB
  front_end_rank: 96
  position_reach: 32
language_model:
  file: english
  output_bits: 4  # these two make room for the lexicon
  recurrent_bits: 4
hotword_strength: 1.5  # with a lexicon the GRU counts for less, and so does the waiver of its doubts
measured:
  size_bytes: 14985105
  wer_test_clean: 3.29
  wer_test_other: 7.11
  rtf: 0.27
paper:
  size_bytes: 15300000
  wer_test_clean: 3.33
  wer_test_other: 7.15
  rtf: 1.97
