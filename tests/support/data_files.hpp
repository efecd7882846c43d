#pragma once

#include "tests/support/sandbox.hpp"

namespace halogen::test {

class WithDataFiles : public Sandbox {
 protected:
  /// `content` is in CDL, and `kind` is as ncgen takes it.
  std::string netcdf(const std::string& name, const std::string& content,
                     const std::string& kind = "nc4") const {
    succeed(run({"ncgen", "-k", kind, "-o", path(name),
                 write("data.cdl", "netcdf data {\n" + content + "\n}\n")}));
    return path(name);
  }
};

}  // namespace halogen::test
