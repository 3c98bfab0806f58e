/* Messages as bytes on a wire that may lose some, change some, and carry boot text too.
 *
 * A frame is a zero, the message and its CRC-32 in Consistent Overhead Byte Stuffing (COBS), and
 * another zero. Stuffed bytes are never zero, so a reader finds its place again at the next frame.
 */
#ifndef OIDO_FRAME_H
#define OIDO_FRAME_H

#include "protocol.h"

#define FRAME_CRC_BYTES 4
/* What a frame adds to its message at most: the CRC, a code for every 254 bytes, two zeros. */
#define FRAME_OVERHEAD (FRAME_CRC_BYTES + (PROTOCOL_MESSAGE_BYTES + FRAME_CRC_BYTES) / 254 + 3)
#define FRAME_BYTES (PROTOCOL_MESSAGE_BYTES + FRAME_OVERHEAD)

/* Starts as all zeros. */
typedef struct {
    uint8_t message[PROTOCOL_MESSAGE_BYTES + FRAME_CRC_BYTES];
    uint32_t message_bytes; /* not 0 when the last call ended on a sound frame */
    uint32_t filled;
    uint8_t run_left; /* bytes until the next code */
    bool owes_zero;   /* the run stands for a zero after it, unless the frame ends there */
    bool too_long;
} frame_decoder;

/* Takes a message of 1 to PROTOCOL_MESSAGE_BYTES, and room for FRAME_BYTES. Returns the length. */
size_t frame_encode(const void *message, size_t bytes, uint8_t *frame);

/* Reads up to the end of the first sound frame, or all of `data`. Returns how much it read. */
size_t frame_decode(frame_decoder *decoder, const uint8_t *data, size_t bytes);

#endif
