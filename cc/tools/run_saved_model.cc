// Runs a signature of a SavedModel with no Python in the process, as a server
// does. Repeat an input to make a batch. Outputs must be int32.
//
//   run_saved_model [--load LIBRARY]... MODEL SIGNATURE INPUT=TEXT...
//
// Given MODEL alone, the program reads requests from standard input. The byte
// 0x1E ends a request, and 0x1F separates its fields. The program prints its
// CPU time in milliseconds and its resident memory in MiB at its start, after
// loading, and after each request.

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <exception>
#include <fstream>
#include <iostream>
#include <map>
#include <memory>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/tf_tstring.h"

namespace {

using Tensor = std::unique_ptr<TF_Tensor, decltype(&TF_DeleteTensor)>;

// Only tensors are freed. TensorFlow's other objects live until the program
// exits.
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

// Returns every value of a length-delimited field of a protocol buffer. The
// messages read here have no fields of fixed width.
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

// Returns a string tensor that points into `texts`, which must outlive it.
Tensor Batch(std::span<const std::string_view> texts) {
  const int64_t size = std::ssize(texts);
  Tensor tensor(
      TF_AllocateTensor(TF_STRING, &size, 1, size * sizeof(TF_TString)),
      TF_DeleteTensor);
  auto* element = static_cast<TF_TString*>(TF_TensorData(tensor.get()));
  for (const std::string_view text : texts) {
    TF_StringInit(element);
    TF_StringAssignView(element++, text.data(), text.size());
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

class Model {
 public:
  explicit Model(const char* path) {
    const char* const tag = "serve";
    TF_Buffer* const meta_graph = TF_NewBuffer();
    session_ =
        TF_LoadSessionFromSavedModel(TF_NewSessionOptions(), nullptr, path,
                                     &tag, 1, graph_, meta_graph, Status());
    Check();
    signatures_ = MapField(
        {static_cast<const char*>(meta_graph->data), meta_graph->length},
        kSignatures);
  }

  // Runs one request: a signature's name, followed by INPUT=TEXT for each
  // input.
  std::map<std::string_view, Tensor> Run(
      std::span<const std::string> request) const {
    const std::string_view signature = Named(signatures_, request.front());
    std::map<std::string_view, std::vector<std::string_view>> texts;
    for (const std::string_view field : request.subspan(1)) {
      const size_t equals = field.find('=');
      texts[field.substr(0, equals)].push_back(field.substr(equals + 1));
    }
    std::vector<TF_Output> inputs;
    std::vector<Tensor> owned;
    std::vector<TF_Tensor*> batches;
    for (const auto& [name, info] : MapField(signature, kInputs)) {
      inputs.push_back(Find(graph_, info));
      batches.push_back(owned.emplace_back(Batch(Named(texts, name))).get());
    }
    std::vector<std::string_view> names;
    std::vector<TF_Output> outputs;
    for (const auto& [name, info] : MapField(signature, kOutputs)) {
      names.push_back(name);
      outputs.push_back(Find(graph_, info));
    }
    std::vector<TF_Tensor*> results(outputs.size());
    TF_SessionRun(session_, nullptr, inputs.data(), batches.data(),
                  static_cast<int>(inputs.size()), outputs.data(),
                  results.data(), static_cast<int>(outputs.size()), nullptr, 0,
                  nullptr, Status());
    Check();
    std::map<std::string_view, Tensor> reply;
    for (size_t i = 0; i < names.size(); ++i)
      reply.emplace(names[i], Tensor(results[i], TF_DeleteTensor));
    return reply;
  }

 private:
  // The numbers below are field numbers in meta_graph.proto.
  static constexpr int kSignatures = 5;
  static constexpr int kInputs = 1;
  static constexpr int kOutputs = 2;

  TF_Graph* graph_ = TF_NewGraph();
  TF_Session* session_ = nullptr;
  std::map<std::string_view, std::string_view> signatures_;
};

void PrintCosts(std::clock_t start) {
  const double time =
      static_cast<double>(std::clock() - start) * 1e3 / CLOCKS_PER_SEC;
  double pages = 0;
  // The second number in statm is the count of resident pages.
  std::ifstream("/proc/self/statm") >> pages >> pages;
  std::cout << time << ' ' << pages * getpagesize() / (1 << 20) << '\n';
}

void Measure(const char* path) {
  std::clock_t start = std::clock();
  PrintCosts(start);
  const Model model(path);
  PrintCosts(start);
  for (std::string line; std::getline(std::cin, line, '\x1e');) {
    std::vector<std::string> request;
    std::istringstream fields(line);
    for (std::string field; std::getline(fields, field, '\x1f');)
      request.push_back(field);
    if (request.empty()) continue;
    start = std::clock();
    model.Run(request);
    PrintCosts(start);
  }
}

void Run(std::span<char*> arguments) {
  while (arguments.size() >= 2 && std::string_view(arguments[0]) == "--load") {
    TF_LoadLibrary(arguments[1], Status());
    Check();
    arguments = arguments.subspan(2);
  }
  if (arguments.empty()) {
    throw std::runtime_error(
        "give [--load LIBRARY]... MODEL [SIGNATURE INPUT=TEXT...]");
  }
  if (arguments.size() == 1) {
    Measure(arguments[0]);
    return;
  }
  const std::vector<std::string> request(arguments.begin() + 1,
                                         arguments.end());
  for (const auto& [name, tensor] : Model(arguments[0]).Run(request))
    Print(name, tensor.get());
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
