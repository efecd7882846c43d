#include <gmock/gmock.h>

#include "generator/driver/search.hpp"
#include "tests/support/sandbox.hpp"

namespace halogen::test {
namespace {

using testing::HasSubstr;

TEST(Search, CombinesGainsAndIgnoresNoise) {
  Search search({[](Choices& c) { c.prefetch_bytes = 0; },
                 [](Choices& c) { c.prefetch_bytes = 512; }, [](Choices& c) { c.stream = 0; },
                 [](Choices& c) { c.inlined["s"] = true; }, [](Choices& c) { c.merge = 0; }});
  int tried = 0;
  while (search.waiting() > 0) {
    std::vector<Time> times;
    for (const Choices& choices : search.next(3)) {
      const double prefetching =
          !choices.prefetch_bytes ? 1 : (choices.prefetch_bytes == 0 ? 0.9 : 0.8);
      times.push_back({prefetching * (choices.stream ? 0.85 : 1) *
                           (choices.inlined.empty() ? 1 : 1.5) * (choices.merge ? 0.97 : 1),
                       0.04});
    }
    tried += static_cast<int>(times.size()) - 1;
    search.record(times);
  }
  EXPECT_EQ(search.best(), (Choices{.prefetch_bytes = 512, .stream = 0}));
  EXPECT_LE(tried, 8);
}

class Tune : public Sandbox {
 protected:
  const fs::path kernel = source_path("kernels/fvtp2d_qi.cpp");

  fs::path tuning(const std::string& functions) const {
    return write("tuning é.json",
                 "\xEF\xBB\xBF{\"format\": \"halogen-tuning\",\r\n\"version\": 1, \"targets\": "
                 "{\"openmp\": {" +
                     functions + "}}}");
  }
};

TEST_F(Tune, IsBoundedAndKeepsOtherEntries) {
  const fs::path file = tuning(R"("other": {"stream": 0})");
  const Command tune = {"tune", kernel, "-o", file, "--domain", "40x9x3", "--candidates", "2"};
  EXPECT_THAT(succeed(halogen(tune)), HasSubstr("#] fvtp2d_qi: 2 of 2 candidates"));
  const auto functions = read_tuning(file).at("openmp");
  EXPECT_EQ(functions.at("other"), Choices{.stream = 0});
  EXPECT_TRUE(functions.contains("fvtp2d_qi"));
}

TEST_F(Tune, WritesNothingIfACandidateIsWrong) {
  const fs::path compiler = write_script("cxx", R"(
    for word; do case $word in */1/*.kernel.cpp) sed -i 's/0.5833/0.5834/' "$word";; esac; done
    exec "$CXX" "$@")");
  const Outcome outcome = halogen({"tune", kernel, "-o", path("new.json"), "--domain", "40x9x3",
                                   "--candidates", "1", "--compiler", compiler});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.output, HasSubstr("gives a wrong result"));
  EXPECT_FALSE(fs::exists(path("new.json")));
}

TEST_F(Tune, ReplacesNoOtherFile) {
  for (const char* text : {"notes", "{}"}) {
    EXPECT_EQ(halogen({"tune", kernel, "-o", write("mine", text)}).status, 2);
    EXPECT_EQ(read_file(path("mine")), text);
  }
}

TEST_F(Tune, GenerateFollowsTheFileAndDependsOnIt) {
  const fs::path file =
      tuning(R"("fvtp2d_qi": {"inline": {"fyy": false, "gone": true}, "prefetch_bytes": 768})");
  EXPECT_THAT(succeed(halogen({"generate", kernel, "-o", path("out"), "--tuning", file})),
              HasSubstr("names the stage 'gone', which 'fvtp2d_qi' does not have"));
  EXPECT_THAT(read_file(path("out/fvtp2d_qi.kernel.cpp")),
              testing::AllOf(HasSubstr("compute_fyy"), HasSubstr(", 768>")));
  EXPECT_THAT(read_file(path("out/fvtp2d_qi.halogen.d")), HasSubstr("tuning\\ é.json"));
}

TEST_F(Tune, ABadFileIsNamedWithItsFault) {
  for (const auto& [functions, message] :
       std::map<std::string, std::string>{{R"("f": {"prefetch": 1})", "unknown choice 'prefetch'"},
                                          {R"("f": {"column_width": 0})", "from 1 to"},
                                          {R"("f": {"stream": "no"})", "must be a whole number"},
                                          {R"("f": {"inline": {"s": 1}})", "true or false"},
                                          {R"("f": [])", "'f' must be an object"}}) {
    const Outcome outcome = halogen({"explain", kernel, "--tuning", tuning(functions)});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.output, testing::AllOf(HasSubstr("tuning é.json"), HasSubstr(message)));
  }
}

}  // namespace
}  // namespace halogen::test
