description: English, a transducer in place of CTC and a language model
model:
  url: https://api.ngc.nvidia.com/v2/models/nvidia/nemo/stt_en_conformer_transducer_small/versions/1.6.0/files/stt_en_conformer_transducer_small.nemo
  file: stt_en_conformer_transducer_small.nemo
  language: en
  credit: NVIDIA
  licence: NVIDIA NGC Terms of Use
