// The half of the tarn program that reads Parquet. `tarn` hands over to it.

#include "commands.hpp"
#include "s3_file_system.hpp"

int main(int argc, char** argv) {
  cli::set_s3_defaults();
  cli::Commands commands;
  cli::add_scan_command(commands);
  cli::add_maintain_command(commands);
  cli::add_job_commands(commands);
  cli::add_search_command(commands);
  cli::add_inspect_command(commands);
  return commands.run(argc, argv);
}
