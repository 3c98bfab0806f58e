description: English, small and rough, needs no download
model:
  file: starter/starter.oido
  language: en
  credit: oido, trained on LibriSpeech, LibriTTS, Common Voice, CMU ARCTIC, speechocean762 and ESC-10
  licence: CC-BY-4.0
quantize:
  position_reach: 16  # the least: this model has no position term
language_model:
  file: published
  beam: 16
  weight: 0.62
  prior: 0.5
  bonus: 0
  word_weight: 0.8
  pair_penalty: 0.8
measured:
  size_bytes: 4694886
  wer_test_clean: 17.40
  wer_test_other: 32.86
  rtf: 0.19
