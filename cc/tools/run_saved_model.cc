// Runs a signature of a SavedModel with no Python in the process, as a server
// does. Repeat an input to make a batch. Outputs must be int32.
//
//   run_saved_model [--load LIBRARY] MODEL SIGNATURE INPUT=TEXT...

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/tf_tstring.h"

namespace {

// What the program makes lives until it ends.
TF_Status* Status() {
  static TF_Status* const status = TF_NewStatus();
  return status;
}

void Check() {
  if (TF_GetCode(Status()) != TF_OK)
    throw std::runtime_error(TF_Message(Status()));
}

uint64_t TakeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.at(0));
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
}

// Every value of a length-delimited field of a protocol buffer. The messages
// read here have no fields of fixed width.
std::vector<std::string_view> Fields(std::string_view message, int number) {
  constexpr uint64_t kDelimited = 2;
  std::vector<std::string_view> found;
  while (!message.empty()) {
    const uint64_t tag = TakeVarint(message);
    const uint64_t size = TakeVarint(message);
    if ((tag & 7) != kDelimited) continue;
    if (std::cmp_equal(tag >> 3, number))
      found.push_back(message.substr(0, size));
    message = message.substr(size);
  }
  return found;
}

std::map<std::string_view, std::string_view> MapField(std::string_view message,
                                                      int number) {
  std::map<std::string_view, std::string_view> entries;
  for (const std::string_view entry : Fields(message, number)) {
    entries[Fields(entry, 1).at(0)] = Fields(entry, 2).at(0);
  }
  return entries;
}

template <typename Map>
const auto& Named(const Map& map, std::string_view name) {
  const auto found = map.find(name);
  if (found == map.end())
    throw std::runtime_error(std::string(name) + " is missing.");
  return found->second;
}

// A TensorInfo names its tensor as "operation:index".
TF_Output Find(TF_Graph* graph, std::string_view tensor_info) {
  const std::string name(Fields(tensor_info, 1).at(0));
  const size_t colon = name.rfind(':');
  return {TF_GraphOperationByName(graph, name.substr(0, colon).c_str()),
          std::stoi(name.substr(colon + 1))};
}

TF_Tensor* Batch(std::span<const std::string_view> texts) {
  const int64_t size = std::ssize(texts);
  TF_Tensor* const tensor =
      TF_AllocateTensor(TF_STRING, &size, 1, size * sizeof(TF_TString));
  auto* element = static_cast<TF_TString*>(TF_TensorData(tensor));
  for (const std::string_view text : texts) {
    TF_StringInit(element);
    TF_StringCopy(element++, text.data(), text.size());
  }
  return tensor;
}

void Print(std::string_view name, const TF_Tensor* tensor) {
  if (TF_TensorType(tensor) != TF_INT32)
    throw std::runtime_error("an output is not int32.");
  std::cout << name << ':';
  for (const int32_t value :
       std::span(static_cast<const int32_t*>(TF_TensorData(tensor)),
                 TF_TensorElementCount(tensor))) {
    std::cout << ' ' << value;
  }
  std::cout << '\n';
}

void Run(std::span<char*> arguments) {
  // The field numbers of meta_graph.proto.
  constexpr int kSignatures = 5;
  constexpr int kInputs = 1;
  constexpr int kOutputs = 2;

  if (arguments.size() >= 2 && std::string_view(arguments[0]) == "--load") {
    TF_LoadLibrary(arguments[1], Status());
    Check();
    arguments = arguments.subspan(2);
  }
  if (arguments.size() < 3) {
    throw std::runtime_error(
        "give [--load LIBRARY] MODEL SIGNATURE INPUT=TEXT...");
  }
  std::map<std::string_view, std::vector<std::string_view>> texts;
  for (const std::string_view argument : arguments.subspan(2)) {
    const size_t equals = argument.find('=');
    texts[argument.substr(0, equals)].push_back(argument.substr(equals + 1));
  }

  const char* const tag = "serve";
  TF_Graph* const graph = TF_NewGraph();
  TF_Buffer* const meta_graph = TF_NewBuffer();
  TF_Session* const session = TF_LoadSessionFromSavedModel(
      TF_NewSessionOptions(), nullptr, arguments[0], &tag, 1, graph, meta_graph,
      Status());
  Check();
  const std::string_view signature = Named(
      MapField({static_cast<const char*>(meta_graph->data), meta_graph->length},
               kSignatures),
      arguments[1]);

  std::vector<TF_Output> inputs;
  std::vector<TF_Tensor*> batches;
  for (const auto& [name, info] : MapField(signature, kInputs)) {
    inputs.push_back(Find(graph, info));
    batches.push_back(Batch(Named(texts, name)));
  }
  std::vector<std::string_view> names;
  std::vector<TF_Output> outputs;
  for (const auto& [name, info] : MapField(signature, kOutputs)) {
    names.push_back(name);
    outputs.push_back(Find(graph, info));
  }
  std::vector<TF_Tensor*> results(outputs.size());
  TF_SessionRun(session, nullptr, inputs.data(), batches.data(),
                static_cast<int>(inputs.size()), outputs.data(), results.data(),
                static_cast<int>(outputs.size()), nullptr, 0, nullptr,
                Status());
  Check();
  for (size_t i = 0; i < names.size(); ++i) Print(names[i], results[i]);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    Run(std::span(argv, argc).subspan(1));
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "run_saved_model: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
