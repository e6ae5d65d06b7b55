// Asks the BTree index named on the command line for a range of prices.

#include <iostream>

#include <tarn/global_index/btree_reader.hpp>
#include <tarn/io/file_source.hpp>

tarn::Result<tarn::Match> mid_priced(const char* path) {
  TARN_TRY(auto file, tarn::FileSource::open(path));
  TARN_TRY(auto index,
           tarn::BTreeReader<tarn::FileSource>::open(file, {"price", tarn::types::decimal(10, 2)}));
  return index.query(tarn::Column("price").between(100, "104.99"));
}

int main(int argc, char** argv) {
  const auto match = mid_priced(argc == 2 ? argv[1] : "");
  if (!match) {
    std::cerr << match.error().to_string() << '\n';
    return 1;
  }
  std::cout << match->rows().count() << " rows\n";
}
