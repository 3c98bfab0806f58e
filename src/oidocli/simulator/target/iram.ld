/* Code and tables in internal RAM, as the firmware places the engine. The instruction and data
 * buses see the same RAM at different addresses, so data starts where the code ends. */
SECTIONS {
    .text 0x40378000 : SUBALIGN(4) {
        *(.literal .literal.* .rodata.literal .rodata.*.literal) /* l32r only reaches backwards */
        *(.text .text.* .iram1 .iram1.*)
    }
    .data ALIGN(0x3FC88000 + SIZEOF(.text), 64) : { *(.rodata .rodata.* .data .data.*) }
    .bss : { *(.bss .bss.* COMMON) }
}
