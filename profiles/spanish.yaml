description: Spanish, with its language model; no commercial use
model:
  repository: lokutor-ai/oido-es-ctc-small-int8
  file: oido_es.tnm
  language: es
  credit: Lokutor (Varela Sánchez and Martín-Coello Juárez)
  licence: CC-BY-NC-SA-4.0
  terms: >-
    No commercial use. Credit the authors, and share any build or other adaptation only under the
    same licence: https://creativecommons.org/licenses/by-nc-sa/4.0/
language_model:
  file: published
  beam: 4
measured:
  size_bytes: 15192133
  rtf: 0.31
  note: Of English stand-ins of the same shape, not of the published files.
paper:
  rtf: 2.06
  note: Its WER is 13.3 % on Common Voice.
