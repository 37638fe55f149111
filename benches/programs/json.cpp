// Instantiates the main parts of nlohmann's JSON library: parsing, patching, printing and two binary formats.

#include <nlohmann/json.hpp>

using nlohmann::json;

std::string difference(const std::string &from, const std::string &to) {
  return json::diff(json::parse(from), json::parse(to)).dump(2);
}

std::string patched(const std::string &document, const std::string &patch) {
  return json::parse(document).patch(json::parse(patch)).flatten().dump();
}

std::vector<std::uint8_t> cbor_to_msgpack(const std::vector<std::uint8_t> &cbor) {
  return json::to_msgpack(json::from_cbor(cbor));
}
