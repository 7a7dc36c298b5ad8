lockstep_library(cli COLD USES host transport)
target_link_libraries(lockstep_cli PRIVATE cxxopts::cxxopts)
target_compile_definitions(lockstep_cli PRIVATE CXXOPTS_NO_REGEX)  # <regex> is slow to compile.
