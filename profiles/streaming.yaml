description: English, with a language model, giving text while the speaker talks
extends: int8
quantize:
  streaming: true
  front_end_rank: 64
language_model:
  file: english
paper:
  wer_test_clean: 4.86
  wer_test_other: 11.03
  rtf: 1.96
  final_text: 4.1 to 11.1 s
  note: With a checkpoint that was trained for streaming.
