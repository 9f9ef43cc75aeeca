// Only Catch2 version 2 needs this.
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
