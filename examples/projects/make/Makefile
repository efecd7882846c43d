SOURCE_DIR ?= ..
HALOGEN := $(shell pkg-config --variable=generator halogen)
CXXFLAGS += -std=c++23 -O3 -march=native -MMD -MP $(shell pkg-config --cflags halogen)
LDLIBS += $(shell pkg-config --libs halogen)
STENCILS := smooth

model: main.o $(STENCILS:%=generated/%.host.o) $(STENCILS:%=generated/%.kernel.o)
	$(CXX) $^ $(LDLIBS) -o $@

main.o: $(SOURCE_DIR)/main.cpp
	$(CXX) $(CPPFLAGS) $(CXXFLAGS) -c $< -o $@

# Halogen leaves a file alone if its text is the same, so a stamp shows that it has run.
generated/%.stamp: $(SOURCE_DIR)/%.cpp $(HALOGEN)
	$(HALOGEN) generate $< -o generated --stamp $@ --compiler "$(CXX)" -- $(CPPFLAGS) $(CXXFLAGS)
generated/%.host.cpp generated/%.kernel.cpp: generated/%.stamp ;

.SECONDARY:
-include *.d generated/*.d
