description: English, 8-bit weights, the whole model
model:
  repository: nvidia/stt_en_conformer_ctc_small
  file: stt_en_conformer_ctc_small.nemo
  language: en
  credit: NVIDIA
  licence: CC-BY-4.0
measured:
  size_bytes: 13885969
  wer_test_clean: 3.63
  wer_test_other: 8.11
  rtf: 0.22
paper:
  size_bytes: 14000000
  wer_test_clean: 3.70
  wer_test_other: 8.23
  rtf: 1.97
  instructions_per_audio_second: 220000000
  cycles_per_audio_second: 461000000
  final_text: 6.9 s, for 3.7 s
