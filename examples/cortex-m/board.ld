/* The Stellaris LM3S6965, a Cortex-M3. */
MEMORY {
  flash (rx) : ORIGIN = 0x00000000, LENGTH = 256K
  sram (rw) : ORIGIN = 0x20000000, LENGTH = 64K
}

ENTRY(reset)

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > flash
  /DISCARD/ : { *(.ARM.exidx*) }

  /* The stack comes first, so that it cannot overflow into the arena. */
  .stack (NOLOAD) : { stackBottom = .; . += 4K; stackTop = .; } > sram
  .bss (NOLOAD) : { bssStart = .; *(.bss*) . = ALIGN(4); bssEnd = .; } > sram
  .data : { *(.data*) } > sram
}

ASSERT(SIZEOF(.data) == 0, "board.c copies no initial values to SRAM")
