description: English, a transducer in place of CTC and a language model
model:
  url: https://api.ngc.nvidia.com/v2/models/nvidia/nemo/stt_en_conformer_transducer_small/versions/1.6.0/files/stt_en_conformer_transducer_small.nemo
  file: stt_en_conformer_transducer_small.nemo
  language: en
  credit: NVIDIA
  licence: NVIDIA NGC Terms of Use
quantize:
  position_reach: 112  # nearer to the float model than the default, for 0.4 MB
measured:
  size_bytes: 15780575
  rtf: 0.30
  note: Of a stand-in of the same shape, not of NVIDIA's weights.
paper:
  size_bytes: 15500000
  wer_test_clean: 2.99
  wer_test_other: 6.67
  rtf: 1.89
