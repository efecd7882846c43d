#include "generator/driver/cache.hpp"

#include <gmock/gmock.h>

#include "tests/support/sandbox.hpp"

namespace halogen::test {
namespace {

class Caching : public Sandbox {
 protected:
  Caching() {
    write_compiler("");
    write("late/last.h", "#define LAST 3\n");
    write("gcc.h", "#define FIRST 0\n");
    write(
        "f.c",
        "#include <last.h>\n#ifdef __clang__\n#define FIRST 0\n#else\n#include \"gcc.h\"\n#endif\n"
        "#pragma halogen stencil\nvoid f(double* a) {\nfor (int i = FIRST; i < LAST; ++i) a[i] = "
        "i;\n}\n"
        "void opaque(void);\n#pragma halogen stencil\nvoid g(void) { opaque(); }\n");
    options_.flags = {"-I", path("early"), "-I", path("late")};
  }

  /// It notes each time that it links.
  void write_compiler(const std::string& comment) const {
    write_script(
        "compiler",
        "#" + comment + "\ncase $* in *-shared*) : >\"$0.linked\";; esac\nexec \"$CXX\" \"$@\"");
  }

  /// How many points were compared, and whether that took a build.
  std::pair<int, bool> validate(const Command& options = {}) const {
    expect(0, "warning: ",
           halogen(Command{"validate", path("f.c"), "--function", "f", "--cache", path("cache"),
                           "--compiler", path("compiler"), "--json", path("report.json")} +
                   options + Command{"--"} + options_.flags));
    return {read_json("report.json")["functions"][0]["outputs"][0]["points"],
            fs::remove(path("compiler.linked"))};
  }

  bool has_new_key() {
    const Compilers compilers;
    options_.compiler = path("compiler");
    Libraries libraries(compilers, options_, path("f.c"), path(""), path(""));
    const auto key = hash_build_inputs(path("f.c"), options_, compilers, libraries);
    return key && keys_.insert(*key).second;
  }

  GenerationOptions options_;
  std::set<std::string> keys_;
};

TEST_F(Caching, CodeIsUsedAgainUnlessItIsStaleOrDamaged) {
  EXPECT_EQ(validate(), std::pair(3, true));
  EXPECT_EQ(validate({"--seed", "2", "--atol", "1"}), std::pair(3, false));
  write("late/last.h", "#define LAST 4\n");
  EXPECT_EQ(validate(), std::pair(4, true));
  for (const fs::directory_entry& entry : fs::directory_iterator(path("cache"))) {
    std::string bytes = read_file(entry.path());
    if (!bytes.empty()) bytes[bytes.size() / 2] ^= 1;
    write_files({{entry.path(), bytes}});
  }
  EXPECT_EQ(validate(), std::pair(4, true));
}

TEST_F(Caching, ABuildOfAllFunctionsServesEachOne) {
  const auto validate_pair = [&](const Command& options) {
    succeed(halogen(Command{"validate", path("pair.c"), "--cache", path("cache"), "--compiler",
                            path("compiler"), "--json", path("report.json")} +
                    options));
    return std::pair(read_json("report.json")["functions"].size(),
                     fs::remove(path("compiler.linked")));
  };
  const std::string body = "(double* a) { for (int i = 0; i < 3; ++i) a[i] = i; }\n";
  write("pair.c",
        "#pragma halogen stencil\nvoid f" + body + "#pragma halogen stencil\nvoid g" + body);
  EXPECT_EQ(validate_pair({}), std::pair(2UZ, true));
  EXPECT_EQ(validate_pair({"--function", "g"}), std::pair(1UZ, false));
  EXPECT_EQ(read_json("report.json")["functions"][0]["name"], "g");
}

TEST_F(Caching, TheKeyFollowsAllThatGoesIntoTheCode) {
  EXPECT_TRUE(has_new_key());
  write("gcc.h", "#define FIRST 0\n");
  EXPECT_FALSE(has_new_key());
  write("gcc.h", "#define FIRST 1\n");
  EXPECT_TRUE(has_new_key());
  const fs::file_time_type time = fs::last_write_time(path("late/last.h"));
  fs::last_write_time(write("late/last.h", "#define LAST 4\n"), time);
  EXPECT_TRUE(has_new_key());
  write("early/last.h", "#define LAST 6\n");
  EXPECT_TRUE(has_new_key());
  write_compiler("upgraded");
  EXPECT_TRUE(has_new_key());
  options_.flags.emplace_back("-fwrapv");
  EXPECT_TRUE(has_new_key());
  options_.floating_point = ir::FloatingPoint::kFast;
  EXPECT_TRUE(has_new_key());
  options_.tuning["openmp"]["f"].merge = 0;
  EXPECT_TRUE(has_new_key());
}

}  // namespace
}  // namespace halogen::test
