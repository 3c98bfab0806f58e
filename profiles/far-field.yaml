description: English, for noise and echo; the best for commands
extends: int8-lm
enhancer: general
measured:
  size_bytes: 16100113
  wer_test_clean: 3.27
  wer_test_other: 7.14
  rtf: 0.28
