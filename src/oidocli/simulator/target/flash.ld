/* Code and tables in flash, as ESP-IDF places them by default. */
SECTIONS {
    .text 0x42000000 : SUBALIGN(4) {
        *(.literal .literal.* .rodata.literal .rodata.*.literal) /* l32r only reaches backwards */
        *(.text .text.*)
    }
    .rodata ALIGN(0x3C000000 + SIZEOF(.text), 64) : { *(.rodata .rodata.*) }
    .data 0x3FC88000 : { *(.data .data.*) }
    .bss : { *(.bss .bss.* COMMON) }
}
