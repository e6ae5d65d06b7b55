// The half of the tarn program that reads Parquet. `tarn` hands over to it.

#include <exception>
#include <new>

#include "commands.hpp"

int main(int argc, char** argv) {
  try {
    cli::Commands commands;
    cli::add_scan_command(commands);
    cli::add_maintain_command(commands);
    cli::add_search_command(commands);
    return commands.run(argc, argv);
  } catch (const std::bad_alloc&) {
    return cli::fail({tarn::ErrorCode::limit, "out of memory"});
  } catch (const std::exception& error) {
    // Parts of the Parquet library throw on a damaged file.
    return cli::fail({tarn::ErrorCode::corrupt, error.what()});
  }
}
