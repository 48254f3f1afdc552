//===- CheckData.cpp - Refuses reads of lost data -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verify/Checks.h"
#include "Verify/MissingData.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;
using namespace stow::verify;

using Cause = ReadWithoutData::Cause;

static LogicalResult refuse(const ReadWithoutData &read) {
  InFlightDiagnostic error = emitError(read.op->getLoc())
                             << "'" << read.op->getName() << "' needs a ";
  if (read.cause == Cause::NotWrittenBack)
    error << "host buffer that is out of date";
  else if (read.cause == Cause::MaybeUnwritten)
    error << "buffer that may hold no data";
  else
    error << "buffer that holds no data";
  error.attachNote(read.buffer.getLoc()) << "the buffer";
  if (read.culprit)
    error.attachNote(read.culprit->getLoc())
        << (read.cause == Cause::NotWrittenBack
                ? "this change to its copy is never swapped out"
                : "this swap writes it");
  return error;
}

LogicalResult verify::checkData(const Program &program,
                                const Function &function) {
  for (const ReadWithoutData &read : findReadsWithoutData(program, function))
    if (!read.op->hasAttr(annotation::undefined))
      return refuse(read);
  return success();
}
