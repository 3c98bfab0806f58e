/* Where the assembly finds the fields of the structures in kernels.h. kernels.c checks each. */
#ifndef OIDO_ESP32S3_LAYOUT_H
#define OIDO_ESP32S3_LAYOUT_H

#define PRODUCT_inputs 0
#define PRODUCT_multipliers 4
#define PRODUCT_weights 8
#define PRODUCT_gains 12
#define PRODUCT_addends 16
#define PRODUCT_outputs 20
#define PRODUCT_rows 24
#define PRODUCT_groups 28
#define PRODUCT_terms 32
#define PRODUCT_output_stride 36
#define PRODUCT_addend_stride 40
#define PRODUCT_weight_group_stride 44
#define PRODUCT_gain_group_stride 48
#define PRODUCT_addend_group_stride 52

#define GATING_values 0
#define GATING_gates 4
#define GATING_gains 8
#define GATING_outputs 12
#define GATING_rows 16
#define GATING_width 20
#define GATING_gate_bits 24
#define GATING_shift 28

#define DEPTHWISE_inputs 0
#define DEPTHWISE_weights 4
#define DEPTHWISE_outputs 8
#define DEPTHWISE_rows 12
#define DEPTHWISE_width 16
#define DEPTHWISE_taps 20
#define DEPTHWISE_shift 24

#define MOMENTS_squares 0
#define MOMENTS_sum 8

#define SPECTRUM_window 0
#define SPECTRUM_twiddles 1600
#define SPECTRUM_log_guard 4672
#define SPECTRUM_END 4680
#define SCRATCH_second 2048
#define SCRATCH_power 4096

#define FAR_ENTRIES 32
#define MAX_GATE_BITS 11

#endif
