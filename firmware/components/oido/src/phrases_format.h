/* A list of hot words or commands. Python writes it through these definitions; phrases.c checks it.
 * It holds text, not pieces, so every way that the model can split a phrase counts.
 *
 * An oido_phrases, then `count` oido_phrase sorted by the bytes of their spellings, then the text.
 */
#ifndef OIDO_PHRASES_FORMAT_H
#define OIDO_PHRASES_FORMAT_H

#include <stdint.h>

#define OIDO_PHRASES_MAGIC 0x3144524F /* "ORD1" */
#define OIDO_PHRASES_ALIGNMENT 4
#define OIDO_MAX_PHRASE_BYTES 200

typedef enum { OIDO_HOT_WORDS, OIDO_COMMANDS, OIDO_PHRASE_KINDS } oido_phrases_kind;

typedef struct {
    uint32_t magic;
    uint32_t bytes;    /* of the whole list; a multiple of the alignment; the last byte is 0 */
    uint32_t checksum; /* CRC-32 of everything after this field */
    uint16_t kind;
    uint16_t count;
    uint32_t setting; /* thousandths: the hot words' strength, or the commands' threshold */
} oido_phrases;

/* Offsets count from the start of the list, and lead to UTF-8 that ends in a zero. */
typedef struct {
    uint16_t spelling; /* in the vocabulary's letters, with a space before each word */
    uint16_t line;     /* as the user wrote it, for all spellings of a command; empty for a decoy */
} oido_phrase;

#endif
