//===- board.c - Start-up, and output through semihosting -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "board.h"

int main(void);

// Defined by board.ld.
extern uint32_t stackBottom[], stackTop[], bssStart[], bssEnd[];

enum { writeString = 0x04, stop = 0x18 };
enum { finished = 0x20026, failed = 0x20023 };
static const uint32_t untouched = 0xC0FFEE42;

/// Asks the debugger, or QEMU, for a service.
static void callHost(uint32_t service, uintptr_t argument) {
  register uint32_t r0 __asm__("r0") = service;
  register uintptr_t r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

void print(const char *text) { callHost(writeString, (uintptr_t)text); }

void printNumber(int32_t number) {
  char text[sizeof " -2147483648"];
  char *first = text + sizeof text;
  uint32_t rest = number < 0 ? -(uint32_t)number : (uint32_t)number;
  *--first = '\0';
  do
    *--first = (char)('0' + rest % 10);
  while (rest /= 10);
  if (number < 0)
    *--first = '-';
  *--first = ' ';
  print(first);
}

int32_t measureStack(void) {
  const uint32_t *word = stackBottom;
  while (*word == untouched)
    ++word;
  return (int32_t)((uintptr_t)stackTop - (uintptr_t)word);
}

void reset(void) {
  uint32_t *stackPointer;
  __asm__ volatile("mov %0, sp" : "=r"(stackPointer));
  for (volatile uint32_t *word = stackBottom; word < stackPointer; ++word)
    *word = untouched;
  for (uint32_t *word = bssStart; word < bssEnd; ++word)
    *word = 0;
  callHost(stop, main() == 0 ? finished : failed);
}

static void fault(void) { callHost(stop, failed); }

/// A failed `cf.assert` calls these two.
void puts(const char *text) {
  print(text);
  print("\n");
}

void abort(void) { fault(); }

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t *stack;
  void (*reset)(void), (*nonMaskableInterrupt)(void), (*hardFault)(void);
} vectors = {stackTop, reset, fault, fault};
