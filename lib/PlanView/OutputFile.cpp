//===- OutputFile.cpp - Files that appear whole ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PlanView/OutputFile.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
namespace fs = llvm::sys::fs;

static bool isReplaced(StringRef path) {
  fs::file_type type = fs::get_file_type(path, /*Follow=*/false);
  return type == fs::file_type::regular_file ||
         type == fs::file_type::status_error;
}

std::error_code stow::checkWritable(StringRef path) {
  if (fs::is_directory(path))
    return std::make_error_code(std::errc::is_a_directory);
  if (!isReplaced(path) && fs::exists(path))
    return fs::access(path, fs::AccessMode::Write);
  SmallString<128> folder(sys::path::parent_path(path));
  sys::path::append(folder, ".");
  return fs::access(folder, fs::AccessMode::Write);
}

Error stow::writeWhole(StringRef path,
                       function_ref<void(raw_ostream &)> print) {
  auto write = [&](raw_ostream &os) {
    print(os);
    auto &file = static_cast<raw_fd_ostream &>(os);
    file.flush();
    std::error_code code = file.error();
    file.clear_error();
    return errorCodeToError(code);
  };
  if (isReplaced(path))
    return writeToOutput(path, write);
  std::error_code code;
  raw_fd_ostream os(path, code);
  return code ? createFileError(path, code) : write(os);
}
