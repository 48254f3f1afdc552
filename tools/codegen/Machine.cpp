//===- Machine.cpp - From LLVM IR to an object file -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "codegen/Machine.h"

#include "PlanView/OutputFile.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/TargetParser/ARMTargetParser.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;
using namespace stow;

bool codegen::isBareMetal(const Triple &triple) {
  return triple.getOS() == Triple::UnknownOS;
}

static std::string getCpu(const Triple &triple, StringRef wanted) {
  if (wanted == "native" &&
      triple.getArch() == Triple(sys::getProcessTriple()).getArch())
    return sys::getHostCPUName().str();
  // Without an FPU, LLVM would pass floats as the soft ABI does.
  if (wanted.empty() && (triple.isARM() || triple.isThumb()) &&
      triple.isHardFloatABI())
    return ARM::getARMCPUForArch(triple).str();
  return wanted.str();
}

/// A triple does not tell RISC-V's extensions. These are Clang's choices.
static SubtargetFeatures getFeatures(const Triple &triple, StringRef cpu,
                                     StringRef wanted) {
  SubtargetFeatures features;
  if (triple.isRISCV() && cpu.empty())
    features = SubtargetFeatures(
        codegen::isBareMetal(triple) ? "+m,+a,+c" : "+m,+a,+f,+d,+c");
  if (cpu == "native")
    for (const auto &feature : sys::getHostCPUFeatures())
      features.AddFeature(feature.first(), feature.second);
  // With these LLVM flushes denormals when it narrows to bf16.
  if (triple.isX86())
    features.addFeaturesVector({"-avx512bf16", "-avxneconvert"});
  features.addFeaturesVector(SubtargetFeatures(wanted).getFeatures());
  return features;
}

/// LLVM only warns of a name that it does not know, and may crash later.
static Error checkNames(const Target &target, const Triple &triple,
                        StringRef cpu, StringRef features) {
  std::unique_ptr<MCSubtargetInfo> known(
      target.createMCSubtargetInfo(triple, "", ""));
  if (!cpu.empty() && !known->isCPUStringValid(cpu))
    return createStringError("'" + cpu + "' is not a processor of " +
                             triple.str());
  SubtargetFeatures list(features);
  for (StringRef feature : list.getFeatures())
    if (!SubtargetFeatures::hasFlag(feature) ||
        none_of(known->getAllProcessorFeatures(),
                [&](const SubtargetFeatureKV &entry) {
                  return entry.Key == feature.drop_front();
                }))
      return createStringError("'" + feature +
                               "' is not '+' or '-' and a feature of " +
                               triple.str());
  return Error::success();
}

Expected<std::unique_ptr<TargetMachine>>
codegen::createMachine(StringRef name, StringRef wantedCpu, StringRef features,
                       CodeGenOptLevel level) {
  Triple triple(name.empty() ? sys::getProcessTriple()
                             : Triple::normalize(name));
  std::string problem;
  const Target *target = TargetRegistry::lookupTarget(triple, problem);
  if (!target || !triple.isLittleEndian())
    return createStringError(
        "cannot compile for '" + name +
        "'; give a triple such as x86_64-linux-gnu, aarch64-linux-gnu, "
        "thumbv7em-none-eabi or riscv32-none-elf");
  std::string cpu = getCpu(triple, wantedCpu);
  if (Error error = checkNames(*target, triple, cpu, features))
    return error;

  TargetOptions options;
  options.UseInitArray = true;
  options.FunctionSections = options.DataSections = true;
  // LLVM then calls memcpy and memset by those names.
  options.EABIVersion = EABI::GNU;
  std::optional<CodeModel::Model> model;
  // The default cannot reach memory at 0x80000000, where most boards have it.
  if (triple.isRISCV64())
    model = CodeModel::Medium;
  return std::unique_ptr<TargetMachine>(target->createTargetMachine(
      triple, cpu, getFeatures(triple, wantedCpu, features).getString(),
      options, isBareMetal(triple) ? Reloc::Static : Reloc::PIC_, model,
      level));
}

Error codegen::writeObject(Module &code, TargetMachine &machine,
                           StringRef path) {
  code.setTargetTriple(machine.getTargetTriple());
  code.setDataLayout(machine.createDataLayout());
  return writeWhole(path, [&](raw_ostream &os) {
    auto &file = static_cast<raw_fd_ostream &>(os);
    std::optional<buffer_ostream> buffer;
    raw_pwrite_stream *out = &file;
    if (!file.supportsSeeking())
      out = &buffer.emplace(file);
    legacy::PassManager passes;
    [[maybe_unused]] bool isUnsupported = machine.addPassesToEmitFile(
        passes, *out, nullptr, CodeGenFileType::ObjectFile);
    assert(!isUnsupported && "each of our back ends writes objects");
    passes.run(code);
  });
}
