#include "weights.h"

#include "image.h"

/* A slab, and the small tensors that may lie before it. */
#define READ_AHEAD_BYTES (OIDO_SLAB_BYTES + 4 * 1024)

void oido_weights_open(oido_weights *weights, const oido_header *header, const oido_config *config,
                       oido_stack *stack, int32_t spare) {
    *weights = (oido_weights){
        .config = config, .image = (const uint8_t *)header, .image_bytes = header->image_bytes};
    const oido_tensor *last = &oido_image_back(header)->known_answer;
    for (const oido_tensor *tensor = oido_directory(header); tensor <= last; tensor++)
        if (tensor->offset <= (uint32_t)spare)
            weights->copy_bytes = tensor->offset;
    weights->copy =
        memcpy(oido_take(stack, (int32_t)weights->copy_bytes), header, weights->copy_bytes);
}

void oido_weights_reached(oido_weights *weights, uint32_t end) {
    if (!weights->config->preload)
        return;
    uint32_t start = end == weights->turn_from ? weights->turn_to : end;
    uint32_t stop = start + READ_AHEAD_BYTES;
    if (end < weights->turn_from && stop > weights->turn_from)
        stop = weights->turn_from;
    if (weights->requested > start && weights->requested <= stop)
        start = weights->requested;

    bool copied = start < weights->copy_bytes;
    uint32_t limit = copied ? weights->copy_bytes : weights->image_bytes;
    weights->requested = stop < limit ? stop : limit;
    if (start < weights->requested)
        weights->config->preload(weights->config->user,
                                 (copied ? weights->copy : weights->image) + start,
                                 weights->requested - start);
}

void oido_weights_turn(oido_weights *weights, const oido_tensor *last, const oido_tensor *next) {
    weights->turn_from = next == last + 1 ? 0 : last->offset + last->bytes;
    weights->turn_to = next->offset;
}
