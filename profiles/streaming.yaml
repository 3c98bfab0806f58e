description: English, with a language model, giving text while the speaker talks
extends: int8
quantize:
  streaming: true
  front_end_rank: 64
language_model:
  file: english
  weight: 0.45  # these five leave the lexicon out, and suit the GRU alone
  prior: 0.25
  bonus: -0.5
  word_weight: 0
  pair_penalty: 0
measured:
  size_bytes: 15025617
  wer_test_clean: 3.73
  wer_test_other: 8.45
  rtf: 0.45
paper:
  wer_test_clean: 4.86
  wer_test_other: 11.03
  rtf: 1.96
  final_text: 4.1 to 11.1 s
  note: With a checkpoint that was trained for streaming.
