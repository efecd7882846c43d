// Prints a source file for `halogen validate`.
#include <cstdio>
#include <string>
#include <vector>

#include "tests/random/program_generator.hpp"

int main(int argc, char** argv) {
  using namespace halogen::test;
  std::vector<std::string> arguments(argv + 1, argv + argc);
  const bool libm = std::erase(arguments, "--no-libm") == 0;
  auto* kind = std::erase(arguments, "--loops") > 0 ? random_loops : random_stages;
  if (std::erase(arguments, "--time-loops") > 0) kind = random_time_loops;
  if (std::erase(arguments, "--operators") > 0) kind = random_operators;
  if (std::erase(arguments, "--language") > 0) kind = random_language;
  if (arguments.size() != 2) {
    std::fputs(
        "usage: random_programs FIRST_SEED COUNT [--loops|--time-loops|--operators|--language] "
        "[--no-libm]\n",
        stderr);
    return 2;
  }
  const std::string text =
      (kind == random_language ? make_language_prologue() : "") +
      random_file(kind, std::stoull(arguments[0]), std::stoi(arguments[1]), libm);
  std::fputs(text.c_str(), stdout);
}
