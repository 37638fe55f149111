// Compares and patches two long documents.
#include <cstdio>
#include <string>

std::string difference(const std::string &, const std::string &);
std::string patched(const std::string &, const std::string &);

static std::string document(int step) {
  std::string text = "[";
  for (int row = 0; row < 1500; row++)
    text += R"({"name": "row )" + std::to_string(row) + R"(", "sizes": [1.5, )" + std::to_string(row / step) + "]},";
  return text + "null]";
}

int main() {
  std::string patch = difference(document(2), document(3));
  std::printf("%zu %zu\n", patch.size(), patched(document(2), patch).size());
}
