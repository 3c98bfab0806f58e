# The one list of the engine's files and flags: for the firmware, the simulator and the host.
set(OIDO_SOURCES
    src/attention.c
    src/beam.c
    src/commands.c
    src/convolution.c
    src/crc32.c
    src/encoder.c
    src/engine.c
    src/enhancer.c
    src/spectrogram.c
    src/cuts.c
    src/feed_forward.c
    src/guess.c
    src/hot_words.c
    src/image.c
    src/language.c
    src/layers.c
    src/lexicon.c
    src/listener.c
    src/log_mel.c
    src/memory.c
    src/phrases.c
    src/piece_index.c
    src/search.c
    src/subsampling.c
    src/transcript.c
    src/transducer.c
    src/transducer_search.c
    src/voice.c
    src/weights.c
    kernels/portable/kernels.c)
set(OIDO_ESP32S3_SOURCES
    kernels/esp32s3/attention.S
    kernels/esp32s3/check.c
    kernels/esp32s3/convolution.S
    kernels/esp32s3/gate.S
    kernels/esp32s3/kernels.c
    kernels/esp32s3/product.S
    kernels/esp32s3/rows.S
    kernels/esp32s3/spectrum.S
    kernels/esp32s3/unpack.S)
set(OIDO_HOST_SOURCES kernels/host/avx2.c kernels/host/avx512.c kernels/host/choice.c)
set(OIDO_INCLUDE_DIRS include src)
# A fused multiply-add rounds once where the host rounds twice.
set(OIDO_C_FLAGS -ffp-contract=off)
