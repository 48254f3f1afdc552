//===- StreamSearch.h - Weighs streaming against the rest -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_FIT_STREAMSEARCH_H
#define STOW_FIT_STREAMSEARCH_H

#include "Fit/Search.h"

namespace stow {

/// As `searchTrials`. Where buffers live on the host, it also tries to stream
/// them, and takes the quicker plan or the smaller refusal.
SearchResult searchWithStreams(Trials &trials, mlir::ModuleOp module,
                               int64_t budget);

} // namespace stow

#endif // STOW_FIT_STREAMSEARCH_H
