//===- ConstantFolding.cpp - Shuffles and casts of constants --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/ConstantFolding.h"

#include "Dialect/CastRules.h"
#include "Dialect/ShuffleMap.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace stow;

using Bytes = std::vector<char>;

static size_t getStoredBytes(Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    return 2 * getStoredBytes(complex.getElementType());
  return element.isIndex()
             ? IndexType::kInternalStorageBitWidth / 8
             : llvm::divideCeil(element.getIntOrFloatBitWidth(), 8);
}

/// The elements, in whole bytes each. Dense booleans are unpacked in `scratch`.
static ArrayRef<char> getBytes(ElementsAttr value, Bytes &scratch) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
    return resource.getData();
  auto dense = cast<DenseElementsAttr>(value);
  if (!dense.getElementType().isInteger(1))
    return dense.getRawData();
  scratch.assign(dense.value_begin<bool>(), dense.value_end<bool>());
  return scratch;
}

/// A constant of the same kind as `original`.
static Attribute makeConstant(Attribute original, RankedTensorType type,
                              ArrayRef<char> bytes) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(original)) {
    // A name made from the contents does not depend on the order of folding.
    uint64_t hash = llvm::xxh3_64bits(
        llvm::arrayRefFromStringRef(StringRef(bytes.data(), bytes.size())));
    return DenseResourceElementsAttr::get(
        type,
        (resource.getRawHandle().getKey() + "_" + Twine::utohexstr(hash)).str(),
        HeapAsmResourceBlob::allocateAndCopyWithAlign(
            bytes, alignof(std::max_align_t)));
  }
  if (type.getElementType().isInteger(1))
    return DenseElementsAttr::get(
        type, SmallVector<bool>(bytes.begin(), bytes.end()));
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}

/// Moves elements of `size` bytes as a static map without padding says.
static Bytes shuffleBytes(const ShuffleMap &map, ArrayRef<char> source,
                          size_t size) {
  SmallVector<int64_t> strides(map.pieces.size());
  int64_t stride = size;
  for (const ShuffleMap::Group &group : llvm::reverse(map.split))
    for (unsigned piece : llvm::reverse(group))
      strides[piece] = std::exchange(stride, stride * map.pieces[piece].size);

  // The source offset of each index along each result axis.
  SmallVector<SmallVector<int64_t>> offsets;
  for (auto [axis, group] : llvm::enumerate(map.merge)) {
    SmallVector<int64_t> &along = offsets.emplace_back(
        map.hasFlatResult() ? map.getExtent(group) : map.resultShape[axis]);
    for (auto [index, offset] : llvm::enumerate(along)) {
      int64_t rest = index;
      for (unsigned piece : llvm::reverse(group)) {
        offset += rest % map.pieces[piece].size * strides[piece];
        rest /= map.pieces[piece].size;
      }
    }
  }

  Bytes result(ShapedType::getNumElements(map.resultShape) * size);
  SmallVector<int64_t> row = offsets.pop_back_val();
  SmallVector<size_t> position(offsets.size());
  for (char *out = result.data(); out != result.data() + result.size();) {
    int64_t base = 0;
    for (auto [along, index] : llvm::zip_equal(offsets, position))
      base += along[index];
    for (int64_t offset : row)
      out = std::copy_n(&source[base + offset], size, out);
    for (size_t axis = position.size();
         axis-- > 0 && ++position[axis] == offsets[axis].size();)
      position[axis] = 0;
  }
  return result;
}

static std::optional<Bytes> castBytes(const Cast &conversion,
                                      ArrayRef<char> source) {
  size_t from = getStoredBytes(conversion.source.type);
  size_t to = getStoredBytes(conversion.result.type);
  Bytes result(source.size() / from * to);
  APInt bits(from * 8, 0);
  for (size_t index : llvm::seq(source.size() / from)) {
    llvm::LoadIntFromMemory(
        bits, reinterpret_cast<const uint8_t *>(&source[index * from]), from);
    std::optional<APInt> converted =
        conversion.evaluate(bits.trunc(conversion.source.getWidth()));
    if (!converted)
      return std::nullopt;
    llvm::StoreIntToMemory(
        *converted, reinterpret_cast<uint8_t *>(&result[index * to]), to);
  }
  return result;
}

static Attribute foldSplat(Operation *op, SplatElementsAttr splat,
                           RankedTensorType type) {
  if (auto shuffle = dyn_cast<ShuffleOp>(op)) {
    if (getMap(shuffle).pads() &&
        shuffle.getPadAttr() != splat.getSplatValue<Attribute>())
      return {};
    return splat.resizeSplat(type);
  }
  Attribute number =
      getCast(cast<TypecvtOp>(op)).evaluate(splat.getSplatValue<Attribute>());
  return number ? DenseElementsAttr::get(type, number) : nullptr;
}

/// Other functions may be changing on other threads, so they cannot be read.
static bool isInOnlyFunction(Operation *op) {
  Operation *function = op->getParentOfType<FunctionOpInterface>();
  if (!function || !function->getParentOp() ||
      function->getParentOp()->getParentOp())
    return false;
  return llvm::all_of(*function->getBlock(), [&](Operation &other) {
    auto declaration = dyn_cast<FunctionOpInterface>(other);
    return &other == function || (declaration && declaration.isExternal());
  });
}

bool stow::isReplaceable(Value constant, Attribute value,
                         IsSharedResource isShared) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  if (!resource)
    return isa<DenseIntOrFPElementsAttr>(value);
  // An elided resource has no data.
  Type element = resource.getElementType();
  if (!element.isIntOrIndexOrFloat() ||
      resource.getData().size() !=
          resource.getNumElements() * getStoredBytes(element))
    return false;
  return isShared ? !isShared(resource)
                  : isInOnlyFunction(constant.getDefiningOp());
}

Attribute stow::foldConstant(Operation *op, Attribute value,
                             IsSharedResource isShared) {
  auto elements = dyn_cast_if_present<ElementsAttr>(value);
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  Type element = type.getElementType();
  // arith.constant has no other element types.
  if (!elements || !type.hasStaticShape() || type.getNumElements() == 0 ||
      isa<quant::QuantizedType>(elements.getElementType()) ||
      !(element.isSignlessIntOrIndexOrFloat() || isa<ComplexType>(element)))
    return {};
  if (auto splat = dyn_cast<SplatElementsAttr>(value))
    return foldSplat(op, splat, type);

  Value source = op->getOperand(0);
  if (!source.hasOneUse() || !isReplaceable(source, value, isShared))
    return {};
  size_t size = getStoredBytes(elements.getElementType());
  Bytes scratch;
  if (auto typecvt = dyn_cast<TypecvtOp>(op)) {
    if (getStoredBytes(element) > size ||
        (elements.getElementType().isInteger(1) && !element.isInteger(1)))
      return {};
    std::optional<Bytes> bytes =
        castBytes(getCast(typecvt), getBytes(elements, scratch));
    return bytes ? makeConstant(value, type, *bytes) : nullptr;
  }

  ShuffleMap map = getMap(cast<ShuffleOp>(op)).normalize();
  if (map.pads() || !map.isStatic())
    return {};
  if (!map.isView())
    return makeConstant(value, type,
                        shuffleBytes(map, getBytes(elements, scratch), size));
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
    return DenseResourceElementsAttr::get(type, resource.getRawHandle());
  return cast<DenseElementsAttr>(value).reshape(type);
}
