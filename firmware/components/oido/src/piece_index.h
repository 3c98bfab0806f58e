/* The vocabulary in the order of its spellings, to find the pieces that a text begins with. */
#ifndef OIDO_PIECE_INDEX_H
#define OIDO_PIECE_INDEX_H

#include "candidates.h"
#include "memory.h"

typedef struct {
    oido_pieces pieces;
    uint16_t *order;
    int32_t count;
    bool is_sorted;
} oido_piece_index;

/* The pieces order[first..end] share their first `depth` bytes. */
typedef struct {
    int32_t first, end, depth;
} oido_piece_range;

/* Of external RAM. */
int32_t oido_piece_index_bytes(const oido_shape *shape);
void oido_piece_index_open(oido_piece_index *index, const oido_shape *shape, oido_pieces pieces,
                           oido_stack *stack);

/* Call it before any of the following. Only the first call takes time. */
void oido_piece_index_sort(oido_piece_index *index);

static inline oido_piece_range oido_all_pieces(const oido_piece_index *index) {
    return (oido_piece_range){0, index->count, 0};
}

/* Keeps those that go on with `byte`. Returns the piece that ends with it, or -1. */
int32_t oido_narrow_pieces(const oido_piece_index *index, oido_piece_range *range, int32_t byte);

/* How unlikely a text is in any speech: -log of its chance, were its pieces drawn one by one.
 * `text` ends in a zero, after at most OIDO_MAX_PHRASE_BYTES. */
int32_t oido_rarity(const oido_piece_index *index, const uint8_t *text);

#endif
