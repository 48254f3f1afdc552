//===- LayoutAxis.h - One physical axis of a layout -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_LAYOUTAXIS_H
#define STOW_DIALECT_LAYOUTAXIS_H


#endif // STOW_DIALECT_LAYOUTAXIS_H
