//===- Tikz.cpp - A plan as a LaTeX picture -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Describe.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace stow;

/// Of the whole plan, in centimetres.
static constexpr double pictureWidth = 16, pictureHeight = 9;

/// Gives punctuation by its code, since most of it means something to TeX.
static std::string escape(llvm::StringRef name) {
  std::string text;
  for (char c : name)
    if (llvm::isPunct(c))
      text += "\\symbol{" + llvm::utostr(c) + "}";
    else
      text += llvm::isASCII(c) && !llvm::isPrint(c) ? ' ' : c;
  return text;
}

void offsets::printTikz(const view::Pool &pool, Bytes height,
                        llvm::raw_ostream &os) {
  Time first = INT64_MAX, last = INT64_MIN;
  for (const view::Buffer &buffer : pool.buffers) {
    first = std::min(first, buffer.lower);
    last = std::max(last, buffer.upper);
  }
  // The distance between two times may need all 64 bits.
  auto sinceFirst = [&](Time time) { return double(uint64_t(time) - first); };
  auto point = [&](Time time, Bytes address) {
    return llvm::formatv("({0:F3},{1:F3})",
                         pictureWidth * sinceFirst(time) / sinceFirst(last),
                         pictureHeight * address / height)
        .str();
  };

  os << "\\documentclass[tikz]{standalone}\n\\begin{document}\n"
        "\\begin{tikzpicture}[font=\\ttfamily]\n";
  for (const view::Buffer &buffer : pool.buffers) {
    if (buffer.offsets.empty() || buffer.inside)
      continue;
    auto draw = [&](Time lower, Time upper, Bytes begin, Bytes end) {
      Bytes offset = buffer.offsets.front();
      if (lower < upper && begin < end)
        os << "\\draw[fill=black!15] " << point(lower, offset + begin)
           << " rectangle node {" << escape(buffer.name) << "} "
           << point(upper, offset + end) << ";\n";
    };
    std::vector<view::Gap> gaps = buffer.gaps;
    llvm::sort(gaps, [](auto &a, auto &b) { return a.lower < b.lower; });
    Time time = buffer.lower;
    for (const view::Gap &gap : gaps) {
      draw(time, gap.lower, 0, buffer.size);
      draw(gap.lower, gap.upper, gap.begin, gap.end);
      time = std::max(time, gap.upper);
    }
    draw(time, buffer.upper, 0, buffer.size);
  }
  os << llvm::formatv("\\draw (0,0) rectangle ({0:F0},{1:F0});\n", pictureWidth,
                      pictureHeight)
     << "\\end{tikzpicture}\n\\end{document}\n";
}
