#include "piece_index.h"

#include "phrases_format.h"

#define ENDED (-1)
#define LARGE_VOCABULARY 1024
#define GREATEST_RARITY (4096 * OIDO_NAT)

/* The byte of the `place`th piece in order, at `depth`. */
static int32_t byte_of(const oido_piece_index *index, int32_t place, int32_t depth) {
    const oido_spelling spelling = oido_spell(&index->pieces, index->order[place]);
    return depth < spelling.bytes ? (uint8_t)spelling.start[depth] : ENDED;
}

static bool precedes(const oido_piece_index *index, int32_t one, int32_t other) {
    for (int32_t depth = 0;; depth++) {
        const int32_t a = byte_of(index, one, depth), b = byte_of(index, other, depth);
        if (a != b || a == ENDED)
            return a < b;
    }
}

int32_t oido_piece_index_bytes(const oido_shape *shape) {
    return shape->classes * (int32_t)sizeof(uint16_t) + OIDO_BUFFER_SLACK;
}

void oido_piece_index_open(oido_piece_index *index, const oido_shape *shape, oido_pieces pieces,
                           oido_stack *stack) {
    const int32_t count = shape->classes - 1;
    uint16_t *order = oido_take(stack, count * (int32_t)sizeof *order);
    *index = (oido_piece_index){pieces, order, count, false};
}

void oido_piece_index_sort(oido_piece_index *index) {
    if (index->is_sorted)
        return;
    index->is_sorted = true;
    uint16_t *const order = index->order;
    for (int32_t piece = 0; piece < index->count; piece++) {
        order[piece] = (uint16_t)piece;
        int32_t low = 0;
        for (int32_t high = piece; low < high;) {
            const int32_t middle = (low + high) / 2;
            if (precedes(index, piece, middle))
                high = middle;
            else
                low = middle + 1;
        }
        memmove(order + low + 1, order + low, (size_t)(piece - low) * sizeof *order);
        order[low] = (uint16_t)piece;
    }
}

/* The first of the range whose next byte is at least `byte`. */
static int32_t first_from(const oido_piece_index *index, const oido_piece_range *range,
                          int32_t byte) {
    int32_t low = range->first, high = range->end;
    while (low < high) {
        const int32_t middle = (low + high) / 2;
        if (byte_of(index, middle, range->depth) < byte)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int32_t oido_narrow_pieces(const oido_piece_index *index, oido_piece_range *range, int32_t byte) {
    range->first = first_from(index, range, byte);
    range->end = first_from(index, range, byte + 1);
    range->depth++;
    const bool ends =
        range->first < range->end && byte_of(index, range->first, range->depth) == ENDED;
    return ends ? index->order[range->first] : -1;
}

/* SentencePiece lists the commonest pieces first, and by Zipf's law the nth has 1 / n of the first
 * one's share. So a piece's rarity is oido_log(piece + 2) plus this, which makes the shares add up.
 */
static int32_t zipf_offset(int32_t count) {
    const int32_t one = oido_log(1), sum_of_shares = oido_log((uint32_t)count + 1) - one;
    return oido_log((uint32_t)oido_max(sum_of_shares, 1)) - oido_log(OIDO_NAT) - one;
}

static int32_t independence(int32_t count) {
    return oido_log((uint32_t)oido_clamp(count, 4, LARGE_VOCABULARY)) - oido_log(4);
}

int32_t oido_rarity(const oido_piece_index *index, const uint8_t *text) {
    int32_t least[OIDO_MAX_PHRASE_BYTES + 1]; /* of the text from each byte on */
    const int32_t offset = zipf_offset(index->count);
    int32_t start = 0;
    while (text[start] != 0)
        start++;
    for (least[start] = 0; --start >= 0;) {
        least[start] = -OIDO_IMPOSSIBLE;
        oido_piece_range range = oido_all_pieces(index);
        for (int32_t end = start; text[end] != 0 && range.first < range.end;) {
            const int32_t piece = oido_narrow_pieces(index, &range, text[end++]);
            if (piece >= 0)
                least[start] =
                    oido_min(least[start], oido_log((uint32_t)piece + 2) + offset + least[end]);
        }
    }
    /* Drawing them one by one ignores how they lean on each other, and short pieces lean more. */
    return oido_min(least[0], GREATEST_RARITY) * independence(index->count) /
           independence(LARGE_VOCABULARY);
}
