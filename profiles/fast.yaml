description: English, 8-bit weights, a cheaper front end
extends: int8
quantize:
  front_end_rank: 64
measured:
  size_bytes: 13720145
  wer_test_clean: 3.66
  wer_test_other: 8.20
  rtf: 0.21
paper:
  wer_test_clean: 10.63
  wer_test_other: 22.42
  rtf: 0.54
  note: Its authors' later, fastest model, which is smaller and was trained anew.
