description: English, 8-bit weights, the whole model
model:
  repository: nvidia/stt_en_conformer_ctc_small
  file: stt_en_conformer_ctc_small.nemo
  language: en
  credit: NVIDIA
  licence: CC-BY-4.0
