#include "frame.h"

#include <string.h>

#include "crc32.h"

/* A code is one more than the length of its run. The longest run stands for no zero. */
#define LONGEST_RUN_CODE 0xFF

size_t frame_encode(const void *message, size_t bytes, uint8_t *frame) {
    const uint32_t crc = oido_crc32(0, message, bytes);
    uint8_t *code = frame + 1, *next = frame + 2;
    frame[0] = 0;
    for (size_t i = 0; i < bytes + FRAME_CRC_BYTES; i++) {
        const uint8_t byte =
            i < bytes ? ((const uint8_t *)message)[i] : (uint8_t)(crc >> 8 * (i - bytes));
        if (byte != 0)
            *next++ = byte;
        if (byte == 0 || next - code == LONGEST_RUN_CODE) {
            *code = (uint8_t)(next - code);
            code = next++;
        }
    }
    *code = (uint8_t)(next - code);
    *next++ = 0;
    return (size_t)(next - frame);
}

static void keep(frame_decoder *decoder, uint8_t byte) {
    if (decoder->filled < sizeof decoder->message)
        decoder->message[decoder->filled++] = byte;
    else
        decoder->too_long = true;
}

static void end_frame(frame_decoder *decoder) {
    if (decoder->run_left == 0 && !decoder->too_long && decoder->filled > FRAME_CRC_BYTES) {
        const uint32_t bytes = decoder->filled - FRAME_CRC_BYTES;
        uint32_t crc;
        memcpy(&crc, decoder->message + bytes, sizeof crc);
        if (crc == oido_crc32(0, decoder->message, bytes))
            decoder->message_bytes = bytes;
    }
    decoder->filled = decoder->run_left = 0;
    decoder->owes_zero = decoder->too_long = false;
}

size_t frame_decode(frame_decoder *decoder, const uint8_t *data, size_t bytes) {
    size_t read = 0;
    decoder->message_bytes = 0;
    while (read < bytes && decoder->message_bytes == 0) {
        const uint8_t byte = data[read++];
        if (byte == 0) {
            end_frame(decoder);
        } else if (decoder->run_left > 0) {
            keep(decoder, byte);
            decoder->run_left--;
        } else {
            if (decoder->owes_zero)
                keep(decoder, 0);
            decoder->run_left = (uint8_t)(byte - 1);
            decoder->owes_zero = byte != LONGEST_RUN_CODE;
        }
    }
    return read;
}
