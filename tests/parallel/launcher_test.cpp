#include "faultline/parallel/launcher.hpp"

#include "support/catch.hpp"

namespace faultline::test {
namespace {

TEST_CASE("srun's PMI plugin follows from the MPI library", "[parallel]") {
  const std::string mpich = "MPICH Version:\t4.2.0\nMPICH configure:\t--prefix=/usr ";
  CHECK(pmi_plugin_for(mpich + "--with-pm=hydra") == "pmi2");
  CHECK(pmi_plugin_for(mpich + "--with-pmix=no") == "pmi2");
  CHECK(pmi_plugin_for(mpich + "--with-pmix=/usr") == "pmix");
  CHECK(pmi_plugin_for(mpich + "--with-pmi=pmix") == "pmix");
  CHECK(pmi_plugin_for("Open MPI v5.0.8, package: Open MPI") == "pmix");
  CHECK(pmi_plugin_for("MPI VERSION    : CRAY MPICH version 8.1.28").empty());
  CHECK(pmi_plugin_for("Intel(R) MPI Library 2021.11 for Linux* OS").empty());
}

}  // namespace
}  // namespace faultline::test
