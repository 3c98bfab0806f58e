/* Self-attention with relative positions. Keys and values are stored the way a matrix's weights
 * are, so that the one product kernel makes the position scores, the content scores and the output.
 */
#include "encoder.h"

#define QUERY_BLOCK 16 /* queries that share one reading of a head's keys and values */

typedef struct {
    int8_t *keys;   /* (heads, padded / 16, head_width, 16) */
    int8_t *values; /* (heads * head_width / 16, padded, 16) */
    int32_t frames, padded;
    int32_t earlier; /* frames from before this window, which come first */
} memories;

/* For one block of queries and one head. */
typedef struct {
    oido_quantized queries; /* (QUERY_BLOCK, head_width) */
    int16_t *by_position;   /* (QUERY_BLOCK, table entries) */
    int16_t *scores;        /* (QUERY_BLOCK, padded); the int8 weights replace its first half */
} scratch;

oido_needs oido_attention_needs(const oido_shape *shape, int32_t keys) {
    const int32_t all_heads = shape->heads * shape->head_width, padded = oido_padded(keys);
    const int32_t query_bytes =
        shape->head_width + OIDO_SCALE_BYTES + 2 * (oido_position_entries(shape) + padded);
    return (oido_needs){.window_bytes = 2 * padded * all_heads,
                        .fixed_bytes = QUERY_BLOCK * query_bytes + 4 * OIDO_BUFFER_SLACK,
                        .frame_bytes = shape->width + 2 * all_heads + 2 * OIDO_SCALE_BYTES};
}

/* Keys and values have fixed scales by channel, under which their high bytes are their int8 form.
 */
static void store_keys(const oido_shape *shape, const memories *all, const int16_t *rows,
                       int32_t first, int32_t count) {
    const int32_t head_bytes = all->padded * shape->head_width,
                  key_bytes = OIDO_LANES * shape->head_width;
    const uint8_t *from = (const uint8_t *)rows + 1;
    for (int32_t frame = first; frame < first + count; frame++) {
        uint8_t *key = (uint8_t *)all->keys + frame / OIDO_LANES * key_bytes + frame % OIDO_LANES;
        for (int32_t head = shape->heads; head > 0; head--, key += head_bytes) {
            for (uint8_t *to = key; to < key + key_bytes;
                 to += OIDO_LANES * OIDO_LANES, from += 2 * OIDO_LANES) {
#pragma GCC unroll 8
                for (int32_t lane = 0; lane < OIDO_LANES;
                     lane += 2) { /* in pairs: a load takes two cycles */
                    uint8_t even = from[2 * lane], odd = from[2 * lane + 2];
                    to[lane * OIDO_LANES] = even, to[(lane + 1) * OIDO_LANES] = odd;
                }
            }
        }
    }
}

static void store_values(const oido_runtime *runtime, const memories *all, const int16_t *rows,
                         int32_t first, int32_t count) {
    const int32_t all_heads = runtime->shape.heads * runtime->shape.head_width;
    for (int32_t frame = first; frame < first + count; frame++, rows += all_heads)
        runtime->kernels->high_bytes(all->values + frame * OIDO_LANES, all->padded * OIDO_LANES,
                                     rows, all_heads);
}

/* Fills the scores with what each key's distance from each query is worth. */
static void score_positions(const oido_runtime *runtime, const oido_attention *layer,
                            const memories *all, const scratch *work, int32_t head,
                            int32_t first_query) {
    const int32_t count = oido_position_entries(&runtime->shape), reach = runtime->shape.reach;
    const int32_t rows = work->queries.rows;
    /* Only the entries from the last query's first key to the first query's last key are needed. */
    const int32_t last_start = all->padded - OIDO_LANES - first_query;
    const int32_t low = oido_position_entry(1 - first_query - rows, reach) & -OIDO_LANES;
    const int32_t high = oido_padded(oido_position_entry(last_start, reach) +
                                     (oido_position_is_near(last_start, reach) ? OIDO_LANES : 1));

    oido_scale_inputs(&work->queries, layer->positions.scale);
    oido_product product = oido_matrix_product(runtime, &layer->positions, head * count + low,
                                               &work->queries, work->by_position + low);
    product.groups = (high - low) / OIDO_LANES;
    product.output_stride = 2 * count;
    runtime->kernels->product(&product);

    for (int32_t row = 0; row < rows; row++)
        runtime->kernels->spread(work->scores + row * all->padded, all->padded,
                                 work->by_position + row * count, -(first_query + row), reach);
}

static void score_contents(const oido_runtime *runtime, const oido_attention *layer,
                           const memories *all, const scratch *work, int32_t head) {
    const int32_t head_width = runtime->shape.head_width;
    oido_scale_inputs(&work->queries, layer->contents.scale);
    runtime->kernels->product(&(oido_product){
        .inputs = work->queries.values,
        .multipliers = work->queries.multipliers,
        .weights = all->keys + head * all->padded * head_width,
        .gains = oido_contents(&runtime->weights, &layer->contents),
        .addends = work->scores,
        .outputs = work->scores,
        .rows = work->queries.rows,
        .groups = all->padded / OIDO_LANES,
        .terms = head_width,

        .output_stride = 2 * all->padded,
        .addend_stride = 2 * all->padded,
        .weight_group_stride = OIDO_LANES * head_width,
        .gain_group_stride = 0,
        .addend_group_stride = 2 * OIDO_LANES,
    });
}

/* Turns a row of scores into 7-bit weights, and returns their sum. A value is at most 128, so the
 * sum is held to what a lane can take; dither adds at most a half a key. */
static int32_t softmax(const oido_kernels *kernels, int8_t *weights, int16_t *scores,
                       const memories *all) {
    const int32_t budget = OIDO_LANE_LIMIT / 128 - all->padded / 2;
    for (int16_t *key = scores + all->frames, *end = scores + all->padded; key < end; key++)
        *key = INT16_MIN;
    /* Kept well above the padding, which then has no weight whatever the scores are. */
    int32_t highest = oido_max(kernels->highest(scores, all->padded), INT16_MIN / 2);
    int32_t sum = kernels->exponentiate(scores, all->padded, highest);
    int32_t mantissa = oido_min((budget << 15) / ((sum >> 8) + 1), 127 * 256);
    return kernels->narrow_weights(weights, scores, all->padded, mantissa);
}

static void mix_values(const oido_runtime *runtime, const oido_attention *layer,
                       const memories *all, const scratch *work, int32_t head, int16_t *outputs) {
    const int32_t head_width = runtime->shape.head_width;
    for (int32_t row = 0; row < work->queries.rows; row++) {
        int32_t sum = softmax(runtime->kernels, (int8_t *)work->scores + row * all->padded,
                              work->scores + row * all->padded, all);
        oido_factor share = oido_factor_inverse(oido_factor_of((uint32_t)sum));
        work->queries.multipliers[row] =
            oido_multiplier_of(oido_factor_times(share, layer->context.scale));
    }
    const int16_t *gains = oido_contents(&runtime->weights, &layer->context);
    runtime->kernels->product(&(oido_product){
        .inputs = (const int8_t *)work->scores,
        .multipliers = work->queries.multipliers,
        .weights = all->values + head * all->padded * head_width,
        .gains = gains + head * head_width,
        .addends = gains + layer->context.columns + head * head_width,
        .outputs = outputs,
        .rows = work->queries.rows,
        .groups = head_width / OIDO_LANES,
        .terms = all->padded,

        .output_stride = 2 * layer->query.rows,
        .addend_stride = 0,
        .weight_group_stride = OIDO_LANES * all->padded,
        .gain_group_stride = 2 * OIDO_LANES,
        .addend_group_stride = 2 * OIDO_LANES,
    });
}

/* Replaces `count` rows of queries, those of the keys from `first` on, with what they attend to. */
static void answer(oido_runtime *runtime, const oido_attention *layer, const memories *all,
                   scratch *work, int16_t *queries, int32_t first, int32_t count) {
    const oido_shape *shape = &runtime->shape;
    const int32_t all_heads = layer->query.rows;
    /* Safe against any key, even one of all -128. */
    const int32_t most_squares =
        (OIDO_LANE_LIMIT / 128) * (OIDO_LANE_LIMIT / 128) / shape->head_width;

    for (int32_t head = 0; head < shape->heads; head++) {
        uint32_t table_end = layer->positions.bytes / (uint32_t)shape->heads * (uint32_t)(head + 1);
        oido_weights_reached(&runtime->weights, layer->positions.offset + table_end);
        for (int32_t row = 0; row < count; row += QUERY_BLOCK) {
            int16_t *block = queries + row * all_heads + head * shape->head_width;
            work->queries.rows = oido_min(QUERY_BLOCK, count - row);
            oido_quantize_within(runtime, &work->queries, block, all_heads, most_squares);
            score_positions(runtime, layer, all, work, head, first + row);
            score_contents(runtime, layer, all, work, head);
            mix_values(runtime, layer, all, work, head, block);
        }
    }
}

static void attend_in_spans(oido_runtime *runtime, const oido_attention *layer,
                            const oido_sums *residual, const memories *all, int32_t frame_bytes) {
    const oido_shape *shape = &runtime->shape;
    scratch work;
    work.queries = oido_take_quantized(runtime, QUERY_BLOCK, shape->head_width);
    work.by_position =
        oido_take(&runtime->memory.internal, QUERY_BLOCK * 2 * oido_position_entries(shape));
    work.scores = oido_take(&runtime->memory.internal, QUERY_BLOCK * 2 * all->padded);
    const int32_t span = oido_span(&runtime->memory, residual->rows, frame_bytes);
    const int32_t last = (residual->rows - 1) / span * span;
    oido_quantized normed = oido_take_quantized(runtime, span, shape->width), narrowed;
    int16_t *wide = oido_take_wide(runtime, span, layer->query.rows, &narrowed);

    for (int32_t first = 0; first <= last; first += span) {
        oido_sums part = oido_sums_part(residual, first, span);
        oido_plan_span(runtime, &layer->module.norm, &layer->value, first < last);
        oido_norm(runtime, &layer->module.norm, &normed, &part);

        oido_enter(runtime, OIDO_STAGE_PROJECTIONS);
        oido_linear(runtime, &layer->key, &normed, wide);
        store_keys(shape, all, wide, all->earlier + first, part.rows);
        oido_linear(runtime, &layer->value, &normed, wide);
        store_values(runtime, all, wide, all->earlier + first, part.rows);
    }

    /* Backwards, since the last span's norm is still at hand. */
    for (int32_t first = last; first >= 0; first -= span) {
        oido_sums part = oido_sums_part(residual, first, span);
        oido_plan_span(runtime, &layer->query, &layer->output, first > 0);
        if (first < last)
            oido_norm(runtime, &layer->module.norm, &normed, &part);

        oido_enter(runtime, OIDO_STAGE_PROJECTIONS);
        oido_linear(runtime, &layer->query, &normed, wide);
        oido_enter(runtime, OIDO_STAGE_ATTENTION);
        answer(runtime, layer, all, &work, wide, all->earlier + first, part.rows);

        oido_enter(runtime, OIDO_STAGE_PROJECTIONS);
        narrowed.rows = part.rows;
        oido_quantize(runtime, &narrowed, wide, narrowed.width);
        oido_add_bias(runtime, &layer->module.bias, &part);
        oido_accumulate(runtime, &layer->output, &narrowed, &part);
    }
}

/* Copies `count` frames' keys and values, in whole groups, to the start of `to`. */
static void copy_memories(const oido_shape *shape, const memories *to, const memories *from,
                          int32_t first, int32_t count) {
    const int32_t head_width = shape->head_width;
    for (int32_t head = 0; head < shape->heads; head++)
        memcpy(to->keys + head * to->padded * head_width,
               from->keys + (head * from->padded + first) * head_width,
               (size_t)(count * head_width));
    for (int32_t channel = 0; channel < shape->heads * head_width; channel += OIDO_LANES)
        memcpy(to->values + channel * to->padded,
               from->values + channel * from->padded + first * OIDO_LANES,
               (size_t)(count * OIDO_LANES));
}

const oido_tensor *oido_attend(oido_runtime *runtime, const oido_tensor *tensors, oido_past *past,
                               const oido_sums *residual) {
    const oido_shape *shape = &runtime->shape;
    const oido_attention *layer = (const oido_attention *)tensors;
    const int32_t keys = past->frames + residual->rows,
                  past_bytes = oido_attention_past_bytes(shape);
    const oido_needs needs = oido_attention_needs(shape, keys);
    const oido_mark mark = oido_mark_memory(&runtime->memory);

    int8_t *buffer =
        oido_take_fastest(&runtime->memory, needs.window_bytes,
                          oido_working_bytes(needs, oido_min(residual->rows, OIDO_GOOD_SPAN)));
    const memories all = {buffer, buffer + needs.window_bytes / 2, keys, oido_padded(keys),
                          past->frames};
    const memories remembered = {.keys = (int8_t *)past->memory,
                                 .values = (int8_t *)past->memory + past_bytes / 2,
                                 .padded = shape->left_frames};
    if (past->frames)
        copy_memories(shape, &all, &remembered, 0, past->frames);
    attend_in_spans(runtime, layer, residual, &all, needs.frame_bytes);
    if (past->advance) {
        const int32_t end = past->frames + past->advance, count = oido_min(end, shape->left_frames);
        copy_memories(shape, &remembered, &all, end - count, count);
    }
    past->memory += past_bytes;
    oido_release(&runtime->memory, mark);
    return (const oido_tensor *)(layer + 1);
}
